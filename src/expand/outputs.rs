//! Works out the main template's outputs, which other stacks may take as parameters.

use std::collections::BTreeSet;

use serde_json::{Map, Value as Json};

use super::{
    Input, Reader,
    declared_values::DeclaredValues,
    evaluator::{Evaluator, Frame},
    symbol,
    value::Value,
};
use crate::text::json::{member, members_of, strings_in};

/// All names are in lower case.
#[derive(Debug, Clone, Default)]
pub struct Outputs {
    /// The values may have symbols. An output that can't be evaluated is left out.
    pub values: Map<String, Json>,
    /// The outputs that hold a secure parameter or the result of `list*`.
    pub secret_names: BTreeSet<String>,
}

/// Unlike [`super::Expansion::outputs`], a value here changes with the declared properties that it reads.
pub fn outputs_for_other_stacks(input: &Input) -> Outputs {
    let mut evaluator = Evaluator::new(input);
    evaluator.declared = Some(DeclaredValues::default());
    if evaluator.add_main_deployment().is_ok() {
        evaluator.add_main_outputs();
    }
    let values = evaluator.found.outputs;
    let is_secret = |value: &Json| strings_in(value).into_iter().any(symbol::is_secret);
    let secret_names = values.iter().filter(|(_, value)| is_secret(value)).map(|(name, _)| name.clone()).collect();
    Outputs { values, secret_names }
}

impl Evaluator<'_> {
    /// An output declares no resource, so what goes wrong here is no gap in the list of resources.
    pub fn add_main_outputs(&mut self) {
        let template = self.input.template;
        let gap_count = self.found.gaps.len();
        let (secure_count, derived_count) = (self.found.secure_values.len(), self.found.derived_secrets.len());
        for (name, declaration) in members_of(member(template, "outputs")) {
            self.reader = Reader::Output(name.clone());
            let Ok(mut value) = self.output(template, declaration, &Frame::of(0)) else { continue };
            if value.has_secret() {
                value = Value::from(symbol::new_secret(&value.canonical(), ""));
            }
            if self.budget.spend(value.size()).is_ok() {
                self.found.outputs.insert(name.to_lowercase(), value.to_json());
            }
        }
        self.found.gaps.truncate(gap_count);
        // Marking an output as secure doesn't make a secret of a value that the resources show.
        self.found.secure_values.truncate(secure_count);
        self.found.derived_secrets.truncate(derived_count);
    }
}
