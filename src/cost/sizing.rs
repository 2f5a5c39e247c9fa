//! Turns a resource's settings into what it is charged for, part by part.

use std::{cell::RefCell, collections::HashMap, rc::Rc, sync::LazyLock};

use regex::Regex;
use serde_json::Value;

use super::{
    billed::is_unknown,
    charge::{Charge, Patterns},
    table::{Alternative, Case, Condition, Part, REFERENCE, Values, WrittenCharge, alternatives},
};
use crate::{plan::PriceQuery, text::json::member};

/// Whatever else a template has in these places is not sent to the price list.
static REGION: LazyLock<Regex> = LazyLock::new(|| Regex::new("^[a-z0-9]{2,40}$").expect("the pattern is valid"));
static SKU: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^((?i:standard|basic)_[A-Za-z0-9_-]{1,40}|[A-Za-z0-9]+ [LZ]RS)$").expect("the pattern is valid")
});

#[derive(Debug, Clone, PartialEq)]
pub struct Size {
    pub label: String,
    pub charges: Vec<Charge>,
}

/// The error says in a clause why the part is not priced.
pub type Sizing = Result<Size, String>;

/// Why a text has no value.
#[derive(Clone)]
enum Lack {
    /// This has the name of the setting.
    Unset(String),
    Unknown(String),
    NoNumber,
}

impl Lack {
    fn clause(&self) -> String {
        match self {
            Self::Unset(name) => format!("it does not state its `{name}`"),
            Self::Unknown(name) if name == "location" => "its region is not known".to_owned(),
            Self::Unknown(name) => format!("its `{name}` is not known"),
            Self::NoNumber => "its size or its count is not a number from 0 up".to_owned(),
        }
    }
}

/// One instance of a part, such as one of a cluster's node pools.
pub struct Instance {
    pub name: String,
    /// This is the object in the settings that it is made from.
    pub item: Value,
    pub sizing: Sizing,
    pub outlives_its_resource: bool,
}

pub fn instances_of(part: &Part, settings: &Value) -> Vec<Instance> {
    let mut instances = Vec::new();
    for item in items_of(part, settings) {
        let mut scope = Scope { settings, item, values: HashMap::new() };
        let name = scope.fill(&part.name).unwrap_or_else(|_| REFERENCE.replace_all(&part.name, "").trim().to_owned());
        scope.add_values(&part.values);
        let sizing = match item.as_str() {
            Some(_) => Some(Err("only Azure knows these settings".to_owned())),
            None => scope.size_of(part).unwrap_or_else(|lack| Some(Err(lack.clause()))),
        };
        let holds = |condition: &Condition| scope.where_it_holds(condition).is_ok_and(|scope| scope.is_some());
        let outlives_its_resource = part.outlives_when.as_ref().is_some_and(holds);
        instances.extend(sizing.map(|sizing| Instance { name, item: item.clone(), sizing, outlives_its_resource }));
    }
    instances
}

fn items_of<'a>(part: &Part, settings: &'a Value) -> Vec<&'a Value> {
    if part.at.is_empty() {
        return vec![settings];
    }
    match part.at.iter().find_map(|path| value_at(settings, path)) {
        Some(Value::Array(items)) => items.iter().collect(),
        other => other.into_iter().collect(),
    }
}

/// What lies inside an unknown value is unknown too.
fn value_at<'a>(object: &'a Value, path: &str) -> Option<&'a Value> {
    let mut value = object;
    for name in path.split('.') {
        if value.as_str().is_some_and(is_unknown) {
            break;
        }
        value = member(value, name)?;
    }
    Some(value)
}

#[derive(Clone)]
struct Scope<'a> {
    settings: &'a Value,
    item: &'a Value,
    values: HashMap<String, Result<String, Lack>>,
}

impl Scope<'_> {
    /// Returns `None` where the resource has no such part.
    fn size_of(&self, part: &Part) -> Result<Option<Sizing>, Lack> {
        if let Some(condition) = &part.skip_when
            && self.where_it_holds(condition)?.is_some()
        {
            return Ok(None);
        }
        for case in &part.cases {
            if let Some(scope) = self.where_it_holds(&case.when)? {
                return scope.size_by(case).map(Some);
            }
        }
        if part.optional {
            return Ok(None);
        }
        Ok(Some(Err("it does not state a kind and a size that a meter fits".to_owned())))
    }

    fn size_by(mut self, case: &Case) -> Result<Sizing, Lack> {
        if let Some(reason) = &case.not_priced {
            return Ok(Err(reason.clone()));
        }
        self.add_values(&case.values);
        let mut label = self.fill(&case.size)?;
        if let Some(single) = label.strip_prefix("1 × ") {
            label = single.to_owned();
        }
        let mut charges = Vec::new();
        for written in &case.charges {
            let charge = self.charge(written)?;
            if charge.query.sku.as_ref().is_some_and(|(_, sku)| !SKU.is_match(sku)) {
                return Ok(Err("no meter fits its size".to_owned()));
            }
            charges.extend((charge.quantity > 0.0).then_some(charge));
        }
        Ok(Ok(Size { label, charges }))
    }

    fn charge(&self, written: &WrittenCharge) -> Result<Charge, Lack> {
        let region = match &written.region {
            Some(region) => region.clone(),
            None => {
                let region = self.look_up(".location").unwrap_or_default().to_lowercase().replace(' ', "");
                Some(region).filter(|it| REGION.is_match(it)).ok_or(Lack::Unknown("location".to_owned()))?
            }
        };
        let mut sku = None;
        for (field, text) in &written.ask {
            sku = Some((field.clone(), self.fill(text)?));
        }
        let mut quantity = 1.0;
        for factor in &written.times {
            let (text, included) = factor.split_once(" - ").unwrap_or((factor, "0"));
            quantity *= (self.number(text)? - self.number(included)?).max(0.0);
        }
        let pattern = |text: &Option<String>| text.as_ref().map(|text| self.fill_with(text, regex::escape)).transpose();
        let patterns = Patterns {
            product: pattern(&written.product)?,
            sku: pattern(&written.sku)?,
            except_sku: pattern(&written.except_sku)?,
            arm_sku: pattern(&written.arm_sku)?,
            meter: pattern(&written.meter)?,
            unit: pattern(&written.unit)?,
            tier_start: written.from,
        };
        Ok(Charge { query: PriceQuery { service: written.service.clone(), region, sku }, patterns, quantity })
    }

    fn add_values(&mut self, values: &Values) {
        for (name, written) in values {
            let value = self.first_of(name, &alternatives(written));
            self.values.insert(name.clone(), value);
        }
    }

    fn first_of(&self, name: &str, alternatives: &[Alternative]) -> Result<String, Lack> {
        let mut first_unset = None;
        for alternative in alternatives {
            match self.value_of(alternative) {
                Ok(Some(value)) => return Ok(value),
                Ok(None) => {}
                Err(unset @ Lack::Unset(_)) => drop(first_unset.get_or_insert(unset)),
                Err(unknown) => return Err(unknown),
            }
        }
        Err(first_unset.unwrap_or(Lack::Unset(name.to_owned())))
    }

    fn value_of(&self, alternative: &Alternative) -> Result<Option<String>, Lack> {
        match alternative {
            Alternative::Text(text) => self.fill(text).map(Some),
            Alternative::Conditional { when, value } => self.where_it_holds(when)?.map(|it| it.fill(value)).transpose(),
            Alternative::Largest { numbers } => Ok(Some(self.numbers(numbers)?.fold(0.0, f64::max).to_string())),
            Alternative::Product { numbers } => Ok(Some(self.numbers(numbers)?.product::<f64>().to_string())),
            Alternative::Steps { when, number, to } => {
                let Some(scope) = self.where_it_holds(when)? else { return Ok(None) };
                let number = scope.number(number)?;
                Ok(to.iter().find(|(largest, _)| number <= *largest).map(|(_, text)| text.clone()))
            }
        }
    }

    /// Returns this scope with the groups that the patterns capture. One text that surely doesn't match decides, whatever
    /// is unknown about the others.
    fn where_it_holds(&self, condition: &Condition) -> Result<Option<Self>, Lack> {
        let mut scope = self.clone();
        let mut unknown = None;
        for (written, pattern) in condition {
            let text = match self.fill_for_condition(written) {
                Ok(text) => text,
                Err(lack) => {
                    unknown = Some(lack);
                    continue;
                }
            };
            let pattern = whole_text_pattern(pattern);
            let Some(found) = pattern.captures(&text) else { return Ok(None) };
            for name in pattern.capture_names().flatten() {
                scope.values.insert(name.to_owned(), Ok(found.name(name).map_or("", |it| it.as_str()).to_owned()));
            }
        }
        unknown.map_or(Ok(Some(scope)), Err)
    }

    fn fill_for_condition(&self, written: &str) -> Result<String, Lack> {
        let mut text = String::new();
        for found in REFERENCE.captures_iter(written) {
            match self.look_up(&found[1]) {
                Err(Lack::Unset(_)) => {}
                _ if found.get(2).is_some_and(|filter| filter.as_str() == "set") => text += "set",
                Ok(value) => text += &value,
                Err(unknown) => return Err(unknown),
            }
        }
        Ok(text)
    }

    fn number(&self, text: &str) -> Result<f64, Lack> {
        let number = self.fill(text)?.parse::<f64>().ok().filter(|number| (0.0..1e15).contains(number));
        number.ok_or(Lack::NoNumber)
    }

    fn numbers(&self, texts: &[String]) -> Result<impl Iterator<Item = f64>, Lack> {
        Ok(texts.iter().map(|text| self.number(text)).collect::<Result<Vec<_>, _>>()?.into_iter())
    }

    fn fill(&self, text: &str) -> Result<String, Lack> {
        self.fill_with(text, str::to_owned)
    }

    fn fill_with(&self, text: &str, escape: fn(&str) -> String) -> Result<String, Lack> {
        let mut filled = String::new();
        let mut copied_up_to = 0;
        for found in REFERENCE.captures_iter(text) {
            let value = self.look_up(&found[1])?;
            filled += &text[copied_up_to..found.get_match().start()];
            filled += &match found.get(2).map(|filter| filter.as_str()) {
                Some("pattern") => value,
                Some("upper") => escape(&value.to_uppercase()),
                Some("gib") => (self.number(&value)? / f64::from(1 << 30)).to_string(),
                _ => escape(&value),
            };
            copied_up_to = found.get_match().end();
        }
        Ok(filled + &text[copied_up_to..])
    }

    fn look_up(&self, name: &str) -> Result<String, Lack> {
        let (object, path) = match (name.strip_prefix('.'), name.strip_prefix("item.")) {
            (Some(path), _) => (self.settings, path),
            (_, Some(path)) => (self.item, path),
            _ => return self.values.get(name).cloned().unwrap_or_else(|| Err(Lack::Unset(name.to_owned()))),
        };
        match value_at(object, path) {
            Some(Value::String(text)) if is_unknown(text) => Err(Lack::Unknown(path.to_owned())),
            Some(Value::String(text)) if !text.is_empty() => Ok(text.clone()),
            None | Some(Value::String(_) | Value::Null) => Err(Lack::Unset(path.to_owned())),
            Some(other) => Ok(other.to_string()),
        }
    }
}

/// The same few patterns come up for every resource, so each is compiled once.
pub fn whole_text_pattern(pattern: &str) -> Rc<Regex> {
    thread_local!(static COMPILED: RefCell<HashMap<String, Rc<Regex>>> = RefCell::default());
    // A name from a template can be too long for a pattern, and then fits nothing.
    let compile =
        || Regex::new(&format!("(?i)^(?:{pattern})$")).or_else(|_| Regex::new("$.")).expect("it is valid").into();
    COMPILED.with_borrow_mut(|compiled| compiled.entry(pattern.to_owned()).or_insert_with(compile).clone())
}
