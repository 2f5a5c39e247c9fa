//! Decides whether a change alters an upstream stack's output, and which value a parameter that reads it gets.

use serde_json::{Map, Value};

use crate::{expand::symbol, text::json::strings_in};

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Alteration {
    #[default]
    None,
    Possible,
    Sure,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Commit {
    Base,
    Head,
}

/// What the two commits' templates say about one stack's outputs. All names are in lower case.
#[derive(Default)]
pub struct StackOutputs {
    /// The outputs that the change's template has. It is `None` when that template can't be read.
    pub declared: Option<Vec<String>>,
    /// The values may have symbols. An output that can't be evaluated has none.
    pub at_head: Map<String, Value>,
    pub at_base: Map<String, Value>,
    pub comparison: OutputComparison,
}

#[derive(Default, PartialEq)]
pub enum OutputComparison {
    /// The change affects neither the stack nor an output that it reads.
    #[default]
    Unaffected,
    /// The base commit has no such stack.
    New,
    Exact,
    /// The change affects a part of the template that only Azure reads, so equal symbols may hide a difference.
    OnlyKnownValues,
    /// The change affects the stack, and one of its two versions can't be worked out.
    Failed,
}

/// One output in the two commits. A value is `None` where only Azure can work it out.
#[derive(Default)]
pub struct OutputVersions {
    pub before: Option<Value>,
    pub after: Option<Value>,
    pub alteration: Alteration,
    pub is_removed: bool,
}

impl StackOutputs {
    pub fn versions_of(&self, output: &str) -> OutputVersions {
        let name = output.to_lowercase();
        let (before, after) = (self.at_base.get(&name), self.at_head.get(&name));
        let is_removed = self.declared.as_ref().is_some_and(|declared| !declared.contains(&name));
        let alteration = match self.comparison {
            OutputComparison::Unaffected => Alteration::None,
            OutputComparison::New => Alteration::Sure,
            OutputComparison::Failed => Alteration::Possible,
            _ if before != after => Alteration::Sure,
            _ if after.is_none() => Alteration::Possible,
            OutputComparison::OnlyKnownValues if known(after).is_none() => Alteration::Possible,
            _ => Alteration::None,
        };
        OutputVersions { before: known(before), after: known(after), alteration, is_removed }
    }
}

/// An output whose condition is false is null, and Azure then has no such output.
fn known(value: Option<&Value>) -> Option<Value> {
    value.filter(|value| !value.is_null() && !strings_in(value).into_iter().any(symbol::is_in)).cloned()
}

impl OutputVersions {
    /// A removed output keeps its old value, so that its reader shows no changes beside the finding about it.
    pub fn in_template(&self, commit: Commit) -> Option<Value> {
        if commit == Commit::Base || self.is_removed { self.before.clone() } else { self.after.clone() }
    }

    /// Whether the change's value is unknown, and is not the base commit's.
    pub fn has_unknown_new_value(&self) -> bool {
        self.alteration == Alteration::Sure && !self.is_removed && self.after.is_none()
    }

    /// Returns the value that a preview takes in place of the live one, if there is one. `upstream_deploys_first` is
    /// set only before a deploy, and says whether that deploy includes the upstream stack.
    pub fn in_place_of_live_value(&self, commit: Commit, upstream_deploys_first: Option<bool>) -> Option<Value> {
        let takes_new_value = upstream_deploys_first.unwrap_or(self.alteration != Alteration::None);
        if commit == Commit::Head && takes_new_value { self.after.clone() } else { None }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::expand::symbol::Shape;

    fn versions(comparison: OutputComparison, before: Value, after: Value) -> OutputVersions {
        let outputs = |value: Value| Map::from_iter([("out".to_owned(), value)]);
        let declared = Some(vec!["out".to_owned()]);
        StackOutputs { declared, at_base: outputs(before), at_head: outputs(after), comparison }.versions_of("Out")
    }

    fn unknown(expression: &str) -> Value {
        json!({ "inner": symbol::new(Shape::Anything, expression, "") })
    }

    #[test]
    fn an_output_is_altered_when_its_value_or_its_expression_differs() {
        use OutputComparison::*;
        for (comparison, before, after, expected) in [
            (Exact, json!("a"), json!("a"), Alteration::None),
            (Exact, json!("a"), json!("b"), Alteration::Sure),
            (Exact, unknown("a"), unknown("a"), Alteration::None),
            (Exact, unknown("a"), unknown("b"), Alteration::Sure),
            (OnlyKnownValues, json!("a"), json!("a"), Alteration::None),
            (OnlyKnownValues, unknown("a"), unknown("a"), Alteration::Possible),
            (Failed, json!("a"), json!("a"), Alteration::Possible),
        ] {
            assert_eq!(versions(comparison, before, after).alteration, expected);
        }
    }

    #[test]
    fn only_a_known_new_value_replaces_the_live_one() {
        let altered = versions(OutputComparison::Exact, json!("a"), json!("b"));
        assert_eq!(altered.in_place_of_live_value(Commit::Head, None), Some(json!("b")));
        assert_eq!(altered.in_place_of_live_value(Commit::Base, None), None);
        assert_eq!(altered.in_place_of_live_value(Commit::Head, Some(false)), None);

        let same = versions(OutputComparison::Exact, json!("a"), json!("a"));
        assert_eq!(same.in_place_of_live_value(Commit::Head, None), None);
        assert_eq!(same.in_place_of_live_value(Commit::Head, Some(true)), Some(json!("a")));

        let unknown = versions(OutputComparison::Exact, json!("a"), unknown("b"));
        assert!(unknown.has_unknown_new_value() && unknown.in_place_of_live_value(Commit::Head, None).is_none());
    }
}
