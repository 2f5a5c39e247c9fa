use super::*;
use crate::{
    change::FileStatus,
    config::{ConfigFile, Overrides},
    system::env::Env,
};

const CONFIG_FILE: &str = "whatif-gate.yaml";

/// A change, in which each stack reads only its entry files.
#[derive(Default)]
struct Scenario {
    base: &'static str,
    head: &'static str,
    changed: &'static [&'static str],
    generated: &'static [&'static str],
    environment: Option<&'static str>,
    guards_deploy: bool,
    /// A workflow's text before and after.
    workflow_edit: Option<(&'static str, &'static str)>,
}

fn config(yaml: &str) -> Config {
    let defaults = "defaults: { subscription-id: s, resource-group-name: rg, action-on-unmanage: deleteAll }";
    let file = ConfigFile::parse(&format!("{defaults}\n{yaml}")).unwrap();
    Config::resolve(file, "", &Overrides::default(), &|_| Vec::new(), &Env::default()).unwrap()
}

impl Scenario {
    fn select(&self) -> Selection {
        let (base, head) = (config(self.base), config(if self.head.is_empty() { self.base } else { self.head }));
        let entry_files = base.stacks.iter().chain(&head.stacks).map(Stack::entry);
        let inputs = entry_files.map(|files| (files.clone(), Rc::new(Inputs::of_files(&files.paths)))).collect();
        let mut changed: ChangedFiles = self.changed.iter().map(|it| (it.to_string(), FileStatus::Modified)).collect();
        if !self.head.is_empty() {
            changed.insert(CONFIG_FILE.to_owned(), FileStatus::Modified);
        }
        let edit = self.workflow_edit.and_then(|(before, after)| PipelineEdit::new("ci.yml", Some(before), after));
        let facts = Facts {
            config: &head,
            has_config_file: true,
            base_config: &BaseConfig::Found(Box::new(base)),
            changed: Some(&changed),
            edits_config: changed.contains_key(CONFIG_FILE),
            inputs: &inputs,
            generated_files: &self.generated.iter().map(|file| file.to_string()).collect(),
            tracked_files: &["src/app.cue", ".github/workflows/ci.yml"].map(str::to_owned).into(),
            pipeline_edits: edit.as_slice(),
        };
        let request = Request {
            filter: StackFilter { environment: self.environment, names: &[] },
            takes_unaffected_stacks: self.guards_deploy,
            guards_deploy: self.guards_deploy,
            gate_flags: &Policy::default(),
        };
        select(&request, &facts).unwrap()
    }

    fn keys(&self) -> Vec<String> {
        self.select().stacks.into_iter().map(|selected| selected.stack.key).collect()
    }

    fn delete_limit(&self) -> usize {
        self.select().stacks[0].gate.policy.delete_limit()
    }
}

const TWO_STACKS: &str = "stacks: [{ name: a, template-file: a.json }, { name: b, template-file: b.json }]";
const ONLY_A: &str = "stacks: [{ name: a, template-file: a.json }]";

#[test]
fn a_stack_is_selected_for_its_own_files_and_settings() {
    assert_eq!(Scenario { base: TWO_STACKS, changed: &["b.json", "README.md"], ..Scenario::default() }.keys(), ["b"]);
    let head = "stacks: [{ name: a, template-file: a.json, tags: { x: y } }, { name: b, template-file: b.json }]";
    assert_eq!(Scenario { base: TWO_STACKS, head, ..Scenario::default() }.keys(), ["a"]);
}

#[test]
fn a_change_is_judged_by_the_base_gate_and_a_deploy_by_its_own() {
    let head = "stacks: [{ name: a, template-file: a.json }]\ngate: { max-deletes: 9 }";
    let change = Scenario { base: ONLY_A, head, changed: &["a.json"], ..Scenario::default() };
    assert_eq!(change.delete_limit(), 0);
    assert_eq!(change.select().gate_changes, ["`max-deletes` from `0` to `9`"]);
    assert_eq!(Scenario { guards_deploy: true, ..change }.delete_limit(), 9);
}

#[test]
fn no_renaming_gets_a_stack_out_of_its_gate() {
    let base = "stacks: [{ name: a, template-file: a.json, gate: { max-deletes: 1 } }]\ngate: { max-deletes: 9 }";
    for head in [
        "stacks: [{ name: a, key: other, template-file: other.json }]",
        "stacks: [{ name: other, key: a, template-file: other.json }]",
        "stacks: [{ name: other, template-file: a.json }]",
        "stacks: [{ name: other, template-file: other.json }]",
    ] {
        assert_eq!(Scenario { base, head, ..Scenario::default() }.delete_limit(), 1, "{head}");
    }
}

#[test]
fn a_new_stack_gets_its_environments_gate_with_its_captures_filled_in() {
    let base = "stacks: []\nenvironments: { prod: { gate: { protect: ['**/rg-{env}/**'] } } }";
    let head = "stacks: [{ name: a, template-file: a.json, environments: [prod] }]";
    let gate = Scenario { base, head, ..Scenario::default() }.select().stacks.remove(0).gate;
    assert!(gate.is_new);
    assert_eq!(gate.policy.protect()[0].filled(), "**/rg-prod/**");
}

#[test]
fn a_dropped_stack_is_previewed_only_when_its_files_are_edited_too() {
    let dropped = Scenario { base: TWO_STACKS, head: ONLY_A, ..Scenario::default() };
    assert!(dropped.keys().is_empty());
    assert_eq!(dropped.select().dropped[0].key, "b");
    let selected = Scenario { changed: &["b.json"], ..dropped }.select().stacks.remove(0);
    assert!(selected.is_from_base_config && selected.stack.key == "b");

    let base = "stacks: [{ name: a, template-file: a.json }, { name: b, template-file: b.json, type: deployment }]";
    assert!(Scenario { base, head: ONLY_A, changed: &["b.json"], ..Scenario::default() }.keys().is_empty());
}

#[test]
fn a_stack_that_leaves_the_selected_environment_is_still_previewed_there() {
    let base = "stacks: [{ name: a, template-file: a.json, environments: [prod] }]";
    let moved = Scenario { base, head: ONLY_A, changed: &["a.json"], ..Scenario::default() };
    assert_eq!(moved.keys(), ["a"]);
    assert_eq!(Scenario { environment: Some("prod"), ..moved }.keys(), ["prod/a"]);
}

#[test]
fn any_change_selects_a_generated_template_unless_its_sources_are_watched() {
    let keys = |base| Scenario { base, changed: &["README.md"], generated: &["a.json"], ..Scenario::default() }.keys();
    assert_eq!(keys(TWO_STACKS), ["a"]);
    assert_eq!(keys("stacks: [{ name: a, template-file: a.json, watch: [.github, mistyped] }]"), ["a"]);
    assert!(keys("stacks: [{ name: a, template-file: a.json, watch: [src] }]").is_empty());
}

#[test]
fn a_workflow_edit_selects_the_stacks_whose_variables_it_may_change() {
    let base = "stacks: [{ name: a, template-file: a.json, parameters: { x: '${APP_SUFFIX}' } }, { name: b, template-file: b.json }]";
    let keys = |before, after| {
        Scenario { base, changed: &["ci.yml"], workflow_edit: Some((before, after)), ..Scenario::default() }.keys()
    };
    assert_eq!(keys("APP_SUFFIX: v1", "APP_SUFFIX: v2"), ["a"]);
    assert_eq!(keys("app.suffix: v1", ""), ["a"]);
    assert_eq!(keys("- group: dev", "- group: prod"), ["a"]);
    assert!(keys("OTHER: v1", "OTHER: v2").is_empty());
    assert!(keys("APP_SUFFIX: v1\n- uses: a/b@v1", "# New.\nAPP_SUFFIX: v1\n- uses: a/b@v2").is_empty());
}

#[test]
fn a_new_entry_that_may_be_an_existing_stack_gets_that_stacks_gate() {
    let base = "gate: { max-deletes: 9 }
stacks: [{ name: a, template-file: a.json, subscription-id: '${PROD}', gate: { max-deletes: 0 } }]";
    let with_entry = |name: &str| {
        let entry = format!("}}, {{ name: {name}, key: new, template-file: new.json }}]");
        Scenario { base, head: base.replace("}]", &entry).leak(), ..Scenario::default() }.delete_limit()
    };
    assert_eq!([with_entry("a"), with_entry("b")], [0, 9]);
}

#[test]
fn no_environment_selects_the_stacks_that_have_none() {
    let base = "stacks: [{ name: a, template-file: a.json, environments: [prod] }, { name: b, template-file: b.json }]";
    let scenario = Scenario { base, environment: Some("no-environment"), guards_deploy: true, ..Scenario::default() };
    assert_eq!(scenario.keys(), ["b"]);
}
