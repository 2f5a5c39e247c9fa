//! Decides whether a change alters an upstream stack's output, and which value a parameter that reads it gets.

use serde_json::Value;

use crate::{
    expand::{Outputs, symbol},
    text::json::{member, strings_in},
};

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
    pub at_head: Outputs,
    pub at_base: Outputs,
    /// The stack's key in the base commit, or else its own.
    pub first_key: String,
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

/// One output in the two commits.
#[derive(Default)]
pub struct OutputVersions {
    /// These have a symbol for each part that only Azure can work out.
    before: Option<Value>,
    after: Option<Value>,
    pub alteration: Alteration,
    pub is_removed: bool,
    pub is_secret: bool,
    /// The change only renames the output, and Azure has it under this name until the next deploy.
    pub former_name: Option<String>,
}

/// A part of an output's value that only Azure can work out.
pub struct UnknownPart<'a> {
    /// It is empty for the whole value, and otherwise like `.network.id`.
    pub path: &'a str,
    /// The change gives it another value than the base commit does.
    pub is_new: bool,
    pub live_value: Option<&'a Value>,
}

impl StackOutputs {
    pub fn versions_of(&self, output: &str) -> OutputVersions {
        let name = output.to_lowercase();
        let after = self.at_head.values.get(&name);
        let former_name = self.former_name(&name);
        let before = self.at_base.values.get(former_name.as_ref().unwrap_or(&name));
        // An output whose condition is false is null, and Azure then has no such output.
        let becomes_null = after.is_some_and(Value::is_null) && before.is_some_and(|before| !before.is_null());
        let is_removed = becomes_null || self.declared.as_ref().is_some_and(|declared| !declared.contains(&name));
        let alteration = match self.comparison {
            OutputComparison::Unaffected => Alteration::None,
            OutputComparison::New => Alteration::Sure,
            OutputComparison::Failed => Alteration::Possible,
            _ if before != after => Alteration::Sure,
            _ if after.is_none() => Alteration::Possible,
            OutputComparison::OnlyKnownValues if !after.is_some_and(is_known) => Alteration::Possible,
            _ => Alteration::None,
        };
        let is_secret = self.at_head.secret_names.contains(&name) || self.at_base.secret_names.contains(&name);
        let (before, after) = (before.cloned(), after.cloned());
        OutputVersions { before, after, alteration, is_removed, is_secret, former_name }
    }

    fn former_name(&self, name: &str) -> Option<String> {
        let value = self.at_head.values.get(name).filter(|_| !self.at_base.values.contains_key(name))?;
        self.at_base.values.iter().find(|(_, old_value)| *old_value == value).map(|(old_name, _)| old_name.clone())
    }
}

fn is_known(value: &Value) -> bool {
    !value.is_null() && !strings_in(value).into_iter().any(symbol::is_in)
}

impl OutputVersions {
    /// Returns the commit's value, with the result of `fill` for each unknown part. An object is taken member by member,
    /// so that its known members stay known. A member for which `fill` gives nothing is left out.
    pub fn filled(
        &self,
        commit: Commit,
        live: Option<&Value>,
        fill: &mut dyn FnMut(UnknownPart) -> Option<Value>,
    ) -> Option<Value> {
        // A removed output keeps its old value, so that its reader shows no changes beside the finding about it.
        let value = if commit == Commit::Base || self.is_removed { &self.before } else { &self.after };
        let value = value.as_ref().filter(|value| !value.is_null());
        let may_be_new = self.alteration == Alteration::Sure;
        fill_parts(value, self.before.as_ref(), live, "", &mut |part| {
            fill(UnknownPart { is_new: part.is_new && may_be_new, ..part })
        })
    }

    /// Returns the commit's value if the templates tell all of it.
    pub fn in_template(&self, commit: Commit) -> Option<Value> {
        let mut is_whole = true;
        let value = self.filled(commit, None, &mut |_| {
            is_whole = false;
            None
        });
        value.filter(|_| is_whole)
    }

    /// Whether a preview takes the change's value in place of the live one, as far as that is known.
    /// `upstream_deploys_first` is set only before a deploy, and says whether that deploy includes the upstream stack.
    pub fn replaces_live_value(&self, commit: Commit, upstream_deploys_first: Option<bool>) -> bool {
        let takes_new_value = upstream_deploys_first.unwrap_or(self.alteration != Alteration::None);
        commit == Commit::Head && takes_new_value && !self.is_removed
    }
}

fn fill_parts(
    value: Option<&Value>,
    before: Option<&Value>,
    live: Option<&Value>,
    path: &str,
    fill: &mut dyn FnMut(UnknownPart) -> Option<Value>,
) -> Option<Value> {
    match value {
        Some(value) if value.is_null() || is_known(value) => Some(value.clone()),
        Some(Value::Object(members)) if !members.keys().any(|name| symbol::is_in(name)) => {
            let mut filled = serde_json::Map::new();
            for (name, inner) in members {
                let [before, live] = [before, live].map(|object| member(object?, name));
                let inner = fill_parts(Some(inner), before, live, &format!("{path}.{name}"), fill);
                filled.extend(inner.map(|inner| (name.clone(), inner)));
            }
            Some(filled.into())
        }
        _ => fill(UnknownPart { path, is_new: value != before, live_value: live }),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::expand::symbol::Shape;

    fn versions(comparison: OutputComparison, before: Value, after: Value) -> OutputVersions {
        let outputs =
            |value: Value| Outputs { values: [("out".to_owned(), value)].into_iter().collect(), ..Outputs::default() };
        let (at_base, at_head) = (outputs(before), outputs(after));
        StackOutputs { at_base, at_head, comparison, ..StackOutputs::default() }.versions_of("Out")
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
    fn the_live_value_gives_way_to_an_altered_one_and_to_one_that_deploys_first() {
        let altered = versions(OutputComparison::Exact, json!("a"), json!("b"));
        assert!(altered.replaces_live_value(Commit::Head, None));
        assert!(!altered.replaces_live_value(Commit::Base, None));
        assert!(!altered.replaces_live_value(Commit::Head, Some(false)));

        let same = versions(OutputComparison::Exact, json!("a"), json!("a"));
        assert!(!same.replaces_live_value(Commit::Head, None));
        assert!(same.replaces_live_value(Commit::Head, Some(true)));
    }

    #[test]
    fn an_object_keeps_its_known_members_and_only_its_new_unknown_ones_count_as_new() {
        let before = json!({ "names": ["a", "b"], "same": unknown("a"), "other": unknown("a") });
        let after = json!({ "names": ["a"], "same": unknown("a"), "other": unknown("b") });
        let live = json!({ "names": ["a", "b"], "same": { "inner": 1 }, "other": { "inner": 2 } });
        let versions = versions(OutputComparison::Exact, before, after);
        let mut fill = |part: UnknownPart| if part.is_new { Some(part.path.into()) } else { part.live_value.cloned() };
        assert_eq!(
            versions.filled(Commit::Head, Some(&live), &mut fill),
            Some(json!({ "names": ["a"], "same": { "inner": 1 }, "other": { "inner": ".other.inner" } }))
        );
        assert_eq!(versions.in_template(Commit::Head), None);
    }
}
