//! Works out the runs that GitHub makes of a job with a matrix, and of a workflow with choice inputs.

use serde_json::{Map, Value};

use crate::text::json::list_member;

/// This is GitHub's own limit for a matrix.
const MOST_JOBS: usize = 256;

/// A combination has one value for each name.
type Combination = Map<String, Value>;

/// A name, with the values that it can take.
struct Axis<'a> {
    name: &'a str,
    values: &'a [Value],
}

/// Expands a matrix as GitHub does. A job without a matrix runs once, so it has one empty row.
pub fn matrix_rows(matrix: &Value) -> Vec<Combination> {
    let axes = matrix_axes(matrix);
    let mut rows = if axes.is_empty() { Vec::new() } else { combinations(&axes) };

    for excluded in objects_under(matrix, "exclude") {
        rows.retain(|row| !has_all_values(row, excluded));
    }

    // An `include` entry extends each original row that it agrees with. If there is none, it is a row of its own.
    let mut added_rows = Vec::new();
    for included in objects_under(matrix, "include") {
        let mut extends_a_row = false;
        for row in &mut rows {
            if agrees_on_axes(row, included, &axes) {
                row.extend(included.clone());
                extends_a_row = true;
            }
        }
        if !extends_a_row {
            added_rows.push(included.clone());
        }
    }
    rows.extend(added_rows);

    if rows.is_empty() {
        rows.push(Combination::new());
    }
    rows
}

fn matrix_axes(matrix: &Value) -> Vec<Axis<'_>> {
    let mut axes = Vec::new();
    for (name, values) in matrix.as_object().into_iter().flatten() {
        if let Some(values) = values.as_array()
            && name != "include"
            && name != "exclude"
        {
            axes.push(Axis { name, values });
        }
    }
    axes
}

fn objects_under<'a>(matrix: &'a Value, key: &str) -> impl Iterator<Item = &'a Combination> {
    list_member(matrix, key).iter().filter_map(Value::as_object)
}

fn has_all_values(row: &Combination, wanted: &Combination) -> bool {
    wanted.iter().all(|(name, value)| row.get(name) == Some(value))
}

fn agrees_on_axes(row: &Combination, included: &Combination, axes: &[Axis]) -> bool {
    axes.iter().all(|axis| included.get(axis.name).is_none_or(|value| row[axis.name] == *value))
}

/// Takes the inputs of `workflow_dispatch`, and lists the ways to pick an option for each that has options.
pub fn choices(inputs: &Value) -> Vec<Combination> {
    let mut axes = Vec::new();
    for (name, input) in inputs.as_object().into_iter().flatten() {
        if let Some(values) = input["options"].as_array().filter(|values| !values.is_empty()) {
            axes.push(Axis { name, values });
        }
    }
    combinations(&axes)
}

/// Lists the ways to pick one value from each axis, up to `MOST_JOBS`.
fn combinations(axes: &[Axis]) -> Vec<Combination> {
    let mut combinations = vec![Combination::new()];
    for axis in axes {
        combinations = extended_by(&combinations, axis);
    }
    combinations
}

fn extended_by(combinations: &[Combination], axis: &Axis) -> Vec<Combination> {
    let mut extended = Vec::new();
    for combination in combinations {
        for value in axis.values {
            if extended.len() == MOST_JOBS {
                return extended;
            }
            let mut with_value = combination.clone();
            with_value.insert(axis.name.to_owned(), value.clone());
            extended.push(with_value);
        }
    }
    extended
}
