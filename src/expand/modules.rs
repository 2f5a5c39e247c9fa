//! Goes into the template of a nested deployment, and works out its outputs.

use serde_json::Value as Json;

use super::{
    deployment::{Deployment, Remembered},
    evaluator::{Bound, Evaluator, Frame},
    instances::Instance,
    scope::Scope,
    stop::{Result, UNIT, invalid},
    symbol::Shape,
    value::Value,
};
use crate::text::{
    json::{is_expression, member, member_at, members_of, text_member},
    repo_path::{self, folder_of},
};

/// A path may lead out of the main template's folder, so paths are joined below this many made-up folders.
const LEVELS_ABOVE: usize = 32;

/// Lists the files that a template links to, as keys for [`super::Input::linked_templates`]. `own_path` is the
/// template's key, which is empty for the main one.
pub fn linked_paths(template: &Json, own_path: &str) -> Vec<String> {
    let mut paths = Vec::new();
    let mut pending = vec![template];
    while let Some(json) = pending.pop() {
        let written = member_at(json, ["templateLink", "relativePath"]).and_then(Json::as_str);
        paths.extend(written.filter(|it| !is_expression(it)).and_then(|it| linked_path(folder_of(own_path), it)));
        pending.extend(members_of(Some(json)).map(|(_, inner)| inner));
        pending.extend(json.as_array().into_iter().flatten());
    }
    paths
}

fn linked_path(folder: &str, written: &str) -> Option<String> {
    let main_folder = vec!["-"; LEVELS_ABOVE].join("/");
    let joined = repo_path::join(&repo_path::join(&main_folder, folder)?, &written.replace('\\', "/"))?;
    Some(repo_path::relative_to(&main_folder, &joined))
}

impl<'a> Evaluator<'a> {
    /// Returns the position of the module's own deployment, or `None` when its template is a gap.
    pub fn deployment_of(&mut self, module: &Instance<'a>) -> Result<Option<usize>> {
        if let Some(known) = module.module.get() {
            return Ok(*known);
        }
        let outer_place = std::mem::replace(&mut self.place, module.path.clone());
        let added = self.nested(|this| this.add_deployment(module));
        let position = self.or_gap(added)?.flatten();
        self.place = outer_place;
        Ok(*module.module.get_or_init(|| position))
    }

    fn add_deployment(&mut self, module: &Instance<'a>) -> Result<Option<usize>> {
        let address = module.address.clone()?;
        let Some(properties) = member(module.json, "properties").filter(|it| it.is_object()) else {
            return invalid("a nested deployment's `properties` are missing or computed");
        };
        let parameters = self.parameters_for_module(properties, &module.frame)?;
        let Some((template, folder)) = self.template_of_module(module, properties, &parameters)? else {
            return Ok(None);
        };
        if member(properties, "parametersLink").is_some() {
            self.add_gap("the module takes its parameters from a link", None)?;
        }

        let position = self.deployments.len();
        let mut frame = Frame::of(position);
        if member(properties, "template").is_some() && !self.has_inner_scope(module, properties) {
            frame = module.frame.clone();
            frame.deployment_for_escaped = Some(position);
        }
        let mut deployment = Deployment::new(template, address.scope, address.name.into(), parameters, frame);
        if !matches!(deployment.scope, Scope::Group { .. }) {
            let own_location = self.optional_member(module.json, "location", &module.frame)?;
            deployment.location = own_location.or(self.deployments[module.deployment].location.clone());
        }
        (deployment.folder, deployment.path) = (folder, module.path.clone());
        deployment.scope_has_secret = address.has_secret;
        self.budget.spend(UNIT * 8 * (1 + deployment.declarations.len()))?;

        // Evaluating the location may have added deployments.
        if self.deployments.len() != position {
            return invalid("a module's `location` depends on another module");
        }
        self.deployments.push(deployment);
        Ok(Some(position))
    }

    /// One parameter that fails must not hide all of the module.
    fn parameters_for_module(&mut self, properties: &'a Json, frame: &Frame) -> Result<Value> {
        let Some(written) = member(properties, "parameters") else { return Ok(Value::NULL) };
        if !written.is_object() {
            return self.json(written, frame);
        }
        let mut entries = Vec::new();
        for (name, entry) in members_of(Some(written)) {
            entries.push((name.as_str(), self.json_or_gap(entry, frame)?));
        }
        self.admit(Value::object(entries))
    }

    /// Returns the template and the folder from which its own links start.
    fn template_of_module(
        &mut self,
        module: &Instance<'a>,
        properties: &'a Json,
        parameters: &Value,
    ) -> Result<Option<(&'a Json, String)>> {
        let outer_folder = self.deployments[module.deployment].folder.clone();
        if let Some(template) = member(properties, "template") {
            if !template.is_object() || member(template, "resources").is_some_and(Json::is_string) {
                return invalid("a nested deployment's template is computed");
            }
            return Ok(Some((template, outer_folder)));
        }

        let Some(link) = self.optional_member(properties, "templateLink", &module.frame)? else {
            return invalid("a nested deployment has no template");
        };
        if let Some(written) = link.member("relativePath") {
            let path = linked_path(&outer_folder, written.known_text()?).unwrap_or_default();
            return match self.input.linked_templates.get(&path) {
                Some(template) => Ok(Some((template, folder_of(&path).to_owned()))),
                None => invalid(format!("the linked template `{path}` can't be read")),
            };
        }

        // A link to the repository's own files may well stay the same while those files change.
        let is_template_spec = link.member("id").is_some();
        let kind = if is_template_spec { "a template spec" } else { "a template at a URI" };
        let target = module.address.clone()?.scope.id().into();
        let conditions = module.unknown_conditions.as_str().into();
        let contents = self.symbol(Shape::Anything, "link", &[link.clone(), parameters.clone(), target, conditions])?;
        let is_pinned = is_template_spec || !link.has_symbol();
        self.add_gap(
            &format!("the module is {kind}, which only Azure reads"),
            is_pinned.then(|| contents.canonical()),
        )?;
        Ok(None)
    }

    /// The default is the outer scope, except in a template of `languageVersion` 2.0.
    fn has_inner_scope(&self, module: &Instance, properties: &Json) -> bool {
        match member_at(properties, ["expressionEvaluationOptions", "scope"]).and_then(Json::as_str) {
            Some(scope) if !scope.eq_ignore_ascii_case("notSpecified") => scope.eq_ignore_ascii_case("inner"),
            _ => text_member(self.deployments[module.deployment].template, "languageVersion")
                .is_some_and(|it| it != "1.0"),
        }
    }

    /// Returns an object with the value of each output.
    pub fn outputs_of(&mut self, deployment: usize) -> Result<Value> {
        self.remember(deployment, Remembered::Outputs, |this| {
            let Deployment { template, frame, path, .. } = &this.deployments[deployment];
            let (template, frame, path) = (*template, frame.clone(), path.clone());
            let outer_place = std::mem::replace(&mut this.place, path);
            let mut outputs = Vec::new();
            for (name, declaration) in members_of(member(template, "outputs")) {
                let evaluated = this.output(template, declaration, &frame);
                let value = this.or_gap(evaluated)?.unwrap_or_else(|| Value::symbol(Shape::Anything, "failure", &[]));
                outputs.push((name.as_str(), value));
            }
            this.place = outer_place;
            this.admit(Value::object(outputs))
        })
    }

    pub fn output(&mut self, template: &'a Json, declaration: &'a Json, frame: &Frame) -> Result<Value> {
        let condition = self.optional_member(declaration, "condition", frame)?.unwrap_or(true.into());
        if condition.truth() == Ok(false) {
            return Ok(Value::NULL);
        }
        let value = match member(declaration, "copy") {
            Some(copy) => self.copy(copy, Bound::MainLoop, "", frame)?,
            None => self.json(member(declaration, "value").unwrap_or(&Json::Null), frame)?,
        };
        if condition.is_unknown() {
            return self.symbol(Shape::Anything, "if", &[condition, value, Value::NULL]);
        }
        self.with_secure_parts_marked(template, declaration, value, 0)
    }
}
