//! Lets `reference` see what the template declares for a resource.
//!
//! A plain symbol for `network.properties.addressSpace` stays the same when a change edits that property. An output
//! that reads it would then look unchanged, and the stacks that take the output would not be previewed.

use std::collections::HashMap;

use super::{
    evaluator::Evaluator,
    functions::try_item_or_member,
    instances::Instance,
    stop::{Result, Stop},
    symbol::{self, Shape},
    value::Value,
};

/// Azure returns these as they are declared. It rewrites a location, and fills in most of an identity.
const ECHOED_MEMBERS: [&str; 5] = ["properties", "sku", "kind", "tags", "zones"];

#[derive(Default)]
pub struct DeclaredValues {
    /// The declared members of each resource that was read, by its plain symbol.
    bodies: HashMap<String, Value>,
    by_symbol: HashMap<String, Declared>,
}

/// An object or a list of objects, to which Azure adds members of its own.
#[derive(Clone)]
struct Declared {
    /// The symbol that doesn't depend on `value`. A member that the template leaves out is made from this, so that it
    /// stays the same when its neighbours change.
    plain_symbol: Value,
    value: Value,
}

impl<'a> Evaluator<'a> {
    /// `plain_symbol` stands for the whole resource.
    pub fn with_declaration(&mut self, plain_symbol: Value, instance: Option<&Instance<'a>>) -> Result<Value> {
        let instance = instance.filter(|instance| instance.is_deployed && !instance.is_existing());
        let (Some(declared), Some(instance)) = (&mut self.declared, instance) else { return Ok(plain_symbol) };
        let key = plain_symbol.text()?.to_owned();
        if let Some(body) = declared.bodies.get(&key).cloned() {
            return self.as_declared(plain_symbol, body);
        }

        let mut members = Vec::new();
        for name in ECHOED_MEMBERS {
            members.extend(self.optional_member(instance.json, name, &instance.frame)?.map(|value| (name, value)));
        }
        let body = Value::object(members);
        self.declared.get_or_insert_default().bodies.insert(key, body.clone());
        self.as_declared(plain_symbol, body)
    }

    pub fn is_declared(&self, value: &Value) -> bool {
        self.look_up_declared(value).is_some()
    }

    /// Returns `None` unless `target` stands for a declared value.
    pub fn member_of_declared(&mut self, target: &Value, index: &Value) -> Result<Option<Value>> {
        let Some(declared) = self.look_up_declared(target).cloned() else { return Ok(None) };
        let member = match try_item_or_member(&declared.value, index) {
            Ok(member) => member.filter(|member| !member.is_null()),
            Err(Stop::NeedsAzure) => return Ok(None),
            Err(other) => return Err(other),
        };
        // The id of `subnets[0]` depends on which subnet comes first.
        let item_name = member.as_ref().filter(|_| declared.value.items().is_ok()).and_then(|item| item.member("name"));
        let Some(plain_symbol) = try_item_or_member(&declared.plain_symbol, item_name.unwrap_or(index))? else {
            return Ok(None);
        };
        match member {
            Some(member) => self.as_declared(plain_symbol, member).map(Some),
            None => Ok(Some(plain_symbol)),
        }
    }

    fn as_declared(&mut self, plain_symbol: Value, value: Value) -> Result<Value> {
        let is_object = |value: &Value| value.members().is_ok();
        if !is_object(&value) && !value.items().is_ok_and(|items| items.iter().any(is_object)) {
            return Ok(value);
        }
        self.budget.spend(value.size())?;
        let label = symbol::label_of(plain_symbol.text()?);
        let symbol = Value::labelled_symbol(Shape::Anything, "declared", &[plain_symbol.clone(), value.clone()], label);
        let by_symbol = &mut self.declared.get_or_insert_default().by_symbol;
        by_symbol.insert(symbol.text()?.to_owned(), Declared { plain_symbol, value });
        Ok(symbol)
    }

    fn look_up_declared(&self, value: &Value) -> Option<&Declared> {
        self.declared.as_ref()?.by_symbol.get(value.text().ok()?)
    }
}
