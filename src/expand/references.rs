//! `reference`, `list*` and their relatives. They give a symbol, except for the outputs of a module.

use std::{collections::HashMap, rc::Rc};

use super::{
    Read,
    evaluator::{Evaluator, Frame},
    functions::wrong_count,
    instances::Instance,
    stop::{Result, Stop, invalid},
    symbol::{self, Shape},
    value::Value,
};

/// What the first argument of `reference` stands for.
struct Referent<'a> {
    id: Value,
    /// This is `None` for a resource that the template doesn't declare.
    instance: Option<Rc<Instance<'a>>>,
}

impl<'a> Evaluator<'a> {
    /// Returns `None` for a function that is not about a resource.
    pub fn call_about_resource(&mut self, name: &str, arguments: &[Value], frame: &Frame) -> Result<Option<Value>> {
        if !["reference", "references", "resourceinfo"].contains(&name) && !name.starts_with("list") {
            return Ok(None);
        }
        let [target, rest @ ..] = arguments else { return wrong_count() };
        let is_full = rest.iter().any(|it| it.known_text().is_ok_and(|text| text.eq_ignore_ascii_case("full")));
        if name == "references" {
            return self.references(target.known_text()?, is_full, frame).map(Some);
        }

        let referent = self.find_referent(target, frame)?;
        let mut addresses = referent.instance.iter().flat_map(|instance| &instance.address);
        if !referent.id.has_secret() && !addresses.any(|address| address.has_secret) {
            self.add_read(referent.id.text()?)?;
        }
        let value = match name {
            "reference" => self.reference(&referent, is_full)?,
            "resourceinfo" => self.resource_info(&referent)?,
            _ => {
                if name == "listoutputswithsecurevalues"
                    && let Some(outputs) = self.outputs_of_referent(&referent)?
                {
                    return Ok(Some(outputs));
                }
                // The API version doesn't change what is listed.
                let arguments = [&[lower_case_id(&referent.id)?], rest.get(1..).unwrap_or_default()].concat();
                self.budget.spend(arguments.iter().map(Value::size).sum())?;
                let expression = format!("{name} {}", Value::array(arguments).canonical());
                symbol::new_secret(&expression, &label_for(&referent.id)).into()
            }
        };
        Ok(Some(value))
    }

    pub fn add_read(&mut self, id: &str) -> Result<()> {
        if self.found.reads.insert(Read { id: id.to_owned(), reader: self.reader.clone() }) {
            self.budget.spend(id.len())?;
        }
        Ok(())
    }

    fn references(&mut self, symbolic_name: &str, is_full: bool, frame: &Frame) -> Result<Value> {
        let Some(instances) = self.instances_with_symbolic_name(symbolic_name, frame)? else {
            return invalid("`references` names no loop of resources");
        };
        let mut values = Vec::new();
        for instance in instances.iter().filter(|instance| instance.is_deployed) {
            values.push(self.reference(&referent_for(instance)?, is_full)?);
        }
        if instances.iter().any(|instance| !instance.unknown_conditions.is_empty()) {
            return self.symbol(Shape::Anything, "references", &values);
        }
        self.admit(Value::array(values))
    }

    fn reference(&mut self, referent: &Referent<'a>, is_full: bool) -> Result<Value> {
        let whole = Value::labelled_symbol(
            Shape::Anything,
            "reference",
            &[lower_case_id(&referent.id)?],
            &label_for(&referent.id),
        );
        let Some(outputs) = self.outputs_of_referent(referent)? else {
            let whole = self.with_declaration(whole, referent.instance.as_deref())?;
            return if is_full { Ok(whole) } else { self.access(&whole, &"properties".into()) };
        };

        let as_entry = |value: &Value| Value::object([("value", value.clone())]);
        let entries = Value::object(outputs.members()?.iter().map(|(name, value)| (name.clone(), as_entry(value))));
        let properties = Value::object([("outputs", self.admit(entries)?), ("provisioningState", "Succeeded".into())]);
        Ok(if is_full { Value::object([("properties", properties)]) } else { properties })
    }

    fn outputs_of_referent(&mut self, referent: &Referent<'a>) -> Result<Option<Value>> {
        let Some(module) = referent.instance.as_ref().filter(|it| it.is_module() && it.is_deployed) else {
            return Ok(None);
        };
        match self.deployment_of(module)? {
            Some(deployment) => self.outputs_of(deployment).map(Some),
            None => Ok(None),
        }
    }

    fn resource_info(&mut self, referent: &Referent<'a>) -> Result<Value> {
        let Some(instance) = &referent.instance else { return Err(Stop::NeedsAzure) };
        let address = instance.address.clone()?;
        let api_version = self.optional_member(instance.json, "apiVersion", &instance.frame)?.unwrap_or(Value::NULL);
        let own_name = address.name.rsplit('/').next().unwrap_or_default();
        let members =
            [("id", address.id.as_str().into()), ("name", own_name.into()), ("type", address.resource_type.into())];
        Ok(Value::object(members.into_iter().chain([("apiVersion", api_version)])))
    }

    /// The target is a symbolic name, perhaps with an index as in `sites[2]`, or an id, or a resource's name.
    fn find_referent(&mut self, target: &Value, frame: &Frame) -> Result<Referent<'a>> {
        let text = target.text()?;
        let (symbolic_name, index) = text.strip_suffix(']').and_then(|it| it.split_once('[')).unwrap_or((text, "0"));
        if let Some(instances) = self.instances_with_symbolic_name(symbolic_name, frame)? {
            let has_unknown_count = instances.len() == 1 && !instances[0].unknown_conditions.is_empty();
            return match index.parse::<usize>().ok().and_then(|index| instances.get(index)) {
                // A resource that is not deployed may have no valid name, and then nothing is done with its values.
                Some(instance) if instance.address.is_err() && !instance.is_deployed => {
                    Ok(Referent { id: target.clone(), instance: None })
                }
                Some(instance) => referent_for(instance),
                None if has_unknown_count || symbol::is_in(index) => {
                    let mut arguments: Vec<Value> = vec![index.into()];
                    arguments.extend(instances.iter().flat_map(|it| &it.address).map(|it| it.id.as_str().into()));
                    Ok(Referent { id: self.symbol(Shape::Anything, "instance", &arguments)?, instance: None })
                }
                None => invalid(format!("`{symbolic_name}` has no resource with the index {index}")),
            };
        }

        let deployment = frame.deployment_for_escaped.unwrap_or(frame.deployment);
        for deployment in [deployment, frame.deployment] {
            if let Some(instance) = self.instances_by_name(deployment)?.get(&text.to_lowercase()) {
                return referent_for(instance);
            }
        }
        Ok(Referent { id: target.clone(), instance: None })
    }

    fn instances_with_symbolic_name(&mut self, name: &str, frame: &Frame) -> Result<Option<Rc<[Rc<Instance<'a>>]>>> {
        let declarations = self.deployments[frame.deployment].declarations.clone();
        self.budget.spend(declarations.len())?;
        let has_name = |own: &Option<String>| own.as_ref().is_some_and(|own| own.eq_ignore_ascii_case(name));
        match declarations.iter().position(|(_, step)| has_name(&step.symbolic_name)) {
            Some(position) => self.instances(frame.deployment, position).map(Some),
            None => Ok(None),
        }
    }

    /// A declaration that fails, or that is being evaluated right now, is left out.
    fn instances_by_name(&mut self, deployment: usize) -> Result<Rc<HashMap<String, Rc<Instance<'a>>>>> {
        if let Some(known) = &self.deployments[deployment].memory.instances_by_name {
            return Ok(known.clone());
        }
        let mut by_name = HashMap::new();
        let mut is_complete = true;
        for position in 0..self.deployments[deployment].declarations.len() {
            let instances = match self.instances(deployment, position) {
                Ok(instances) => instances,
                Err(limit @ Stop::OverLimit(_)) => return Err(limit),
                Err(_) => {
                    is_complete = false;
                    continue;
                }
            };
            for instance in instances.iter().filter(|instance| instance.is_deployed) {
                let Ok(address) = &instance.address else { continue };
                self.budget.spend(address.id.len())?;
                let relative_id = address.id.rsplit("/providers/").next().unwrap_or_default();
                for name in [address.id.as_str(), relative_id, &address.name] {
                    by_name.entry(name.to_lowercase()).or_insert_with(|| instance.clone());
                }
            }
        }
        let by_name = Rc::new(by_name);
        if is_complete {
            self.deployments[deployment].memory.instances_by_name = Some(by_name.clone());
        }
        Ok(by_name)
    }
}

fn referent_for<'a>(instance: &Rc<Instance<'a>>) -> Result<Referent<'a>> {
    Ok(Referent { id: instance.address.clone()?.id.into(), instance: Some(instance.clone()) })
}

/// Azure ignores the letter case of an id.
fn lower_case_id(id: &Value) -> Result<Value> {
    Ok(id.text()?.to_lowercase().into())
}

/// The label is the resource's own name.
fn label_for(id: &Value) -> String {
    let name = id.text().unwrap_or_default().rsplit('/').next().unwrap_or_default();
    if id.has_secret() { String::new() } else { symbol::replace_each(name, |_| "…".to_owned()) }
}
