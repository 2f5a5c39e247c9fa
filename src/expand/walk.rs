//! Visits every declaration of the main template and of its modules, and collects the resources.

use std::collections::HashMap;

use serde_json::Value as Json;

use super::{
    DeclarationPath, DeclaredResource, Reader,
    declaration::declarations_in,
    evaluator::Evaluator,
    instances::Instance,
    stop::{Result, invalid},
    value::Value,
};
use crate::{
    plan::ResourceId,
    text::json::{member, members_of},
};

/// These members of a declaration say how to deploy it, and are not sent to the resource's provider.
const NOT_IN_BODY: [&str; 14] = [
    "comments",
    "condition",
    "copy",
    "dependsOn",
    "existing",
    "extension",
    "import",
    "metadata",
    "name",
    "resourceGroup",
    "resources",
    "scope",
    "subscriptionId",
    "type",
];

impl<'a> Evaluator<'a> {
    pub fn walk_main_template(&mut self) -> Result<()> {
        self.add_main_deployment()?;
        self.walk_deployment(0, "")?;
        self.found.resources = without_repeats(std::mem::take(&mut self.found.resources));
        Ok(())
    }

    /// `unknown_conditions` are those of the modules around it.
    fn walk_deployment(&mut self, deployment: usize, unknown_conditions: &str) -> Result<()> {
        let template = self.deployments[deployment].template;
        if !member(template, "resources").is_some_and(|resources| resources.is_array() || resources.is_object()) {
            return invalid("a template has no list of `resources`");
        }
        // A secure value is a secret even if no resource of this template uses it.
        for (name, _) in members_of(member(template, "parameters")) {
            let value = self.parameter(deployment, name);
            self.or_gap(value)?;
        }

        let declarations = self.deployments[deployment].declarations.clone();
        for (position, (json, step)) in declarations.iter().enumerate() {
            let path = [self.deployments[deployment].path.as_slice(), std::slice::from_ref(step)].concat();
            self.place = path.clone();
            let instances = self.instances(deployment, position);
            let instances = self.or_gap(instances)?.unwrap_or_default();
            self.walk_instances(json, &path, &instances, unknown_conditions)?;
        }
        Ok(())
    }

    fn walk_instances(
        &mut self,
        json: &'a Json,
        path: &DeclarationPath,
        instances: &[std::rc::Rc<Instance<'a>>],
        outer_conditions: &str,
    ) -> Result<()> {
        let facts = self.found.declarations.entry(path.clone()).or_default();
        facts.is_loop |= member(json, "copy").is_some_and(Json::is_object);
        facts.has_false_condition |= instances.iter().any(|instance| !instance.is_deployed);
        facts.is_existing |= instances.iter().any(|instance| instance.is_existing());

        let children = declarations_in(json);
        for instance in instances {
            self.place = path.clone();
            if instance.is_deployed && !instance.is_existing() {
                let conditions = format!("{outer_conditions}{}", instance.unknown_conditions);
                let outer_reader = std::mem::replace(&mut self.reader, reader_for(instance));
                let walked = self.nested(|this| this.walk_instance(instance, conditions));
                (self.place, self.reader) = (path.clone(), outer_reader);
                self.or_gap(walked)?;
            } else if let Ok(address) = &instance.address
                && instance.is_deployed
                && !address.has_secret
            {
                self.add_read(&address.id)?;
            }

            // A parent's condition doesn't apply to the resources that are declared inside it.
            for (child, step) in &children {
                let child_path = [path.as_slice(), std::slice::from_ref(step)].concat();
                self.place = child_path.clone();
                let parent = Some(&instance.address);
                let made = self.make_instances(child, instance.deployment, &instance.frame, &child_path, parent);
                let made = self.or_gap(made)?.unwrap_or_default();
                self.nested(|this| this.walk_instances(child, &child_path, &made, outer_conditions))?;
            }
        }
        Ok(())
    }

    fn walk_instance(&mut self, instance: &Instance<'a>, unknown_conditions: String) -> Result<()> {
        if instance.is_module() {
            return match self.deployment_of(instance)? {
                Some(deployment) => self.walk_deployment(deployment, &unknown_conditions),
                None => Ok(()),
            };
        }

        let address = instance.address.clone()?;
        let mut members = Vec::new();
        for (name, json) in members_of(Some(instance.json)) {
            if !name.starts_with('@') && !NOT_IN_BODY.iter().any(|other| other.eq_ignore_ascii_case(name)) {
                members.push((name.as_str(), self.json_or_gap(json, &instance.frame)?));
            }
        }
        let body = self.admit(Value::object(members))?;
        // As JSON, the body no longer shares anything.
        self.budget.spend(body.size().saturating_mul(2))?;

        // An old form of extension resource has `/providers/` inside its type, and its id tells the true one.
        let (mut resource_type, mut name) = (address.resource_type, address.name);
        if resource_type.to_lowercase().contains("/providers/") && address.id.starts_with('/') {
            (resource_type, name) = ResourceId::new(address.id.as_str()).type_and_name();
        }
        self.found.resources.push(DeclaredResource {
            id: address.id,
            id_has_secret: address.has_secret,
            resource_type,
            name,
            body: body.to_json(),
            secret_texts: body.secret_texts(),
            unknown_conditions,
            declaration: instance.path.clone(),
        });
        Ok(())
    }
}

fn reader_for(instance: &Instance) -> Reader {
    match &instance.address {
        Ok(address) if !address.has_secret => Reader::Resource(address.name.clone()),
        _ => Reader::Template,
    }
}

/// Two modules may deploy the same resource. The later body is taken, and the resource is certain if either is.
fn without_repeats(resources: Vec<DeclaredResource>) -> Vec<DeclaredResource> {
    let mut distinct: Vec<DeclaredResource> = Vec::new();
    let mut positions = HashMap::new();
    for mut resource in resources {
        let position = *positions.entry(resource.identity()).or_insert(distinct.len());
        match distinct.get_mut(position) {
            Some(earlier) => {
                if earlier.is_potential() && resource.is_potential() {
                    resource.unknown_conditions += &earlier.unknown_conditions;
                } else {
                    resource.unknown_conditions.clear();
                }
                *earlier = resource;
            }
            None => distinct.push(resource),
        }
    }
    distinct
}
