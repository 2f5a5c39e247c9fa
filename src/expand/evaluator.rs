//! Evaluates expressions, and JSON that has expressions and loops in it.

use std::{collections::HashMap, rc::Rc};

use serde_json::Value as Json;

use super::{
    DeclarationPath, DerivedSecret, Expansion, Gap, Input, Reader,
    declared_values::DeclaredValues,
    deployment::Deployment,
    functions::{self, Kind, wrong_count},
    stop::{Budget, DEEPEST_VALUE, Result, Stop, UNIT, check_size, invalid},
    symbol::{self, Shape},
    value::{Value, equal_ignoring_case},
};
use crate::text::{
    expression::{self, Expression},
    json::{member, text_member},
};

/// This is Azure's limit for every kind of `copy`.
const LARGEST_COUNT: i64 = 800;

pub struct Evaluator<'a> {
    pub input: &'a Input<'a>,
    /// The main template comes first, and then each module as it is reached.
    pub deployments: Vec<Deployment<'a>>,
    pub budget: Budget,
    pub found: Expansion,
    /// The declaration that is being expanded, for the description of a gap.
    pub place: DeclarationPath,
    /// What is being expanded, for the record of who reads a resource.
    pub reader: Reader,
    /// It is set only while outputs are worked out for other stacks.
    pub declared: Option<DeclaredValues>,
    parsed: HashMap<&'a str, Rc<Expression>>,
}

/// Says what the names in an expression refer to.
#[derive(Clone, Default)]
pub struct Frame {
    /// The position of the deployment whose parameters, variables and scope apply.
    pub deployment: usize,
    /// Inside a nested template of outer scope, this is that template's own deployment. An expression that is
    /// escaped as `[[…]` passes the outer deployment as text, and is evaluated there.
    pub deployment_for_escaped: Option<usize>,
    innermost: Option<Rc<Binding>>,
}

struct Binding {
    kind: Bound,
    name: String,
    value: Value,
    outer: Option<Rc<Binding>>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Bound {
    /// The index of a resource's or an output's loop, which `copyIndex` finds without a name.
    MainLoop,
    PropertyLoop,
    LambdaVariable,
    FunctionArgument,
    /// The parameter whose default is being evaluated. Its name tells one `newGuid()` from another.
    Default,
}

impl Frame {
    pub fn of(deployment: usize) -> Self {
        Self { deployment, ..Self::default() }
    }

    pub fn with(&self, kind: Bound, name: &str, value: Value) -> Self {
        let binding = Binding { kind, name: name.to_owned(), value, outer: self.innermost.clone() };
        Self { innermost: Some(Rc::new(binding)), ..*self }
    }

    /// Without a name, this finds the innermost binding of those kinds.
    pub fn find(&self, kinds: &[Bound], name: Option<&str>) -> Option<Value> {
        let mut bindings = std::iter::successors(self.innermost.as_deref(), |binding| binding.outer.as_deref());
        let has_name = |binding: &Binding| name.is_none_or(|name| equal_ignoring_case(&binding.name, name));
        bindings.find(|binding| kinds.contains(&binding.kind) && has_name(binding)).map(|found| found.value.clone())
    }
}

impl<'a> Evaluator<'a> {
    pub fn new(input: &'a Input<'a>) -> Self {
        Self {
            input,
            deployments: Vec::new(),
            budget: Budget::default(),
            found: Expansion::default(),
            place: Vec::new(),
            reader: Reader::default(),
            declared: None,
            parsed: HashMap::new(),
        }
    }

    /// Every step that may recurse goes through this.
    pub fn nested<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.budget.enter()?;
        let result = work(self);
        self.budget.leave();
        result
    }

    /// Every value that is made goes through this.
    pub fn admit(&mut self, value: Value) -> Result<Value> {
        check_size(value.size())?;
        if value.depth() > DEEPEST_VALUE {
            return Err(Stop::OverLimit("one value nests more than 100 levels deep"));
        }
        self.budget.spend(value.own_size())?;
        Ok(value)
    }

    pub fn symbol(&mut self, shape: Shape, function: &str, arguments: &[Value]) -> Result<Value> {
        self.budget.spend(arguments.iter().map(Value::size).sum())?;
        Ok(Value::symbol(shape, function, arguments))
    }

    pub fn add_gap(&mut self, cause: &str, fingerprint: Option<String>) -> Result<()> {
        let labels: Vec<&str> = self.place.iter().map(|step| step.label()).collect();
        let place = if labels.is_empty() { "the template".to_owned() } else { format!("`{}`", labels.join(" > ")) };
        let description = symbol::shown(&format!("in {place}, {cause}"));
        self.budget.spend(description.len())?;
        self.found.gaps.push(Gap { description, fingerprint });
        Ok(())
    }

    /// Turns a failure into a gap, so that the rest of the template is still expanded. A limit is passed on.
    pub fn or_gap<T>(&mut self, result: Result<T>) -> Result<Option<T>> {
        match result {
            Ok(value) => Ok(Some(value)),
            Err(limit @ Stop::OverLimit(_)) => Err(limit),
            Err(stop) => self.add_gap(stop.clause(), None).map(|()| None),
        }
    }

    /// As [`Self::json`], but a failure gives a gap and a symbol.
    pub fn json_or_gap(&mut self, json: &'a Json, frame: &Frame) -> Result<Value> {
        let result = self.json(json, frame);
        Ok(self.or_gap(result)?.unwrap_or_else(|| Value::symbol(Shape::Anything, "failure", &[])))
    }

    pub fn json(&mut self, json: &'a Json, frame: &Frame) -> Result<Value> {
        let value = match json {
            Json::String(text) => return self.text(text, frame),
            Json::Array(items) => self.nested(|this| {
                let items: Vec<Value> = items.iter().map(|item| this.json(item, frame)).collect::<Result<_>>()?;
                Ok(Value::array(items))
            })?,
            Json::Object(_) => self.nested(|this| this.object(json, frame))?,
            scalar => Value::from_json(scalar),
        };
        self.admit(value)
    }

    pub fn optional_member(&mut self, object: &'a Json, name: &str, frame: &Frame) -> Result<Option<Value>> {
        match member(object, name) {
            Some(json) => Ok(Some(self.json(json, frame)?).filter(|value| !value.is_null())),
            None => Ok(None),
        }
    }

    fn object(&mut self, json: &'a Json, frame: &Frame) -> Result<Value> {
        let mut members: Vec<(Rc<str>, Value)> = Vec::new();
        for (name, inner) in json.as_object().into_iter().flatten() {
            if let Some(loops) = property_loops(name, inner) {
                for (loop_name, copy) in loops {
                    members.push((loop_name.into(), self.copy(copy, Bound::PropertyLoop, loop_name, frame)?));
                }
            } else {
                let name = functions::as_text(&self.text(name, frame)?)?;
                members.push((name.into(), self.json(inner, frame)?));
            }
        }
        Ok(Value::object(members))
    }

    /// Evaluates the `copy` of a property, a variable or an output to an array.
    pub fn copy(&mut self, copy: &'a Json, kind: Bound, name: &str, frame: &Frame) -> Result<Value> {
        let (indexes, unknown_count) = self.loop_indexes(copy, frame)?;
        let input = member(copy, "input").unwrap_or(&Json::Null);
        let mut items = Vec::new();
        for index in indexes {
            items.push(self.json(input, &frame.with(kind, name, index))?);
        }
        if unknown_count.is_some() {
            items.extend(unknown_count);
            return self.symbol(Shape::Anything, "copy", &items);
        }
        self.admit(Value::array(items))
    }

    /// A loop whose count only Azure knows has one index, which is a symbol. That count is then returned too.
    pub fn loop_indexes(&mut self, copy: &'a Json, frame: &Frame) -> Result<(Vec<Value>, Option<Value>)> {
        let Some(count) = self.optional_member(copy, "count", frame)? else {
            return invalid("a `copy` has no `count`");
        };
        if count.is_unknown() {
            let index = self.symbol(Shape::Name, "copyindex", std::slice::from_ref(&count))?;
            return Ok((vec![index], Some(count)));
        }
        let count = count.integer()?;
        if !(0..=LARGEST_COUNT).contains(&count) {
            return invalid("a `copy` has a count outside Azure's range of 0 to 800");
        }
        Ok(((0..count).map(Value::from).collect(), None))
    }

    fn text(&mut self, text: &'a str, frame: &Frame) -> Result<Value> {
        if !text.starts_with('[') || !text.ends_with(']') {
            return self.admit(text.into());
        }
        if text.starts_with("[[") {
            return match frame.deployment_for_escaped {
                Some(inner) => self.text(&text[1..], &Frame::of(inner)),
                None => self.admit(text[1..].into()),
            };
        }

        self.budget.spend(text.len() / UNIT)?;
        let parsed = match self.parsed.get(text) {
            Some(parsed) => parsed.clone(),
            None => {
                let Some(parsed) = expression::parse(text).map(Rc::new) else {
                    return invalid("a string in brackets is no valid expression; start plain text with `[[`");
                };
                self.parsed.insert(text, parsed.clone());
                parsed
            }
        };
        self.evaluate(&parsed, frame)
    }

    pub fn evaluate(&mut self, expression: &Expression, frame: &Frame) -> Result<Value> {
        match expression {
            Expression::Text(text) => self.admit(text.as_str().into()),
            Expression::Integer(number) => Ok((*number).into()),
            Expression::Call { name, arguments } => self.nested(|this| this.call(name, arguments, frame)),
            Expression::Access { target, index } => self.nested(|this| {
                let (target, index) = (this.evaluate(target, frame)?, this.evaluate(index, frame)?);
                this.access(&target, &index)
            }),
        }
    }

    pub fn access(&mut self, target: &Value, index: &Value) -> Result<Value> {
        self.budget.spend(target.members().map_or(0, <[_]>::len))?;
        if let Some(member) = self.member_of_declared(target, index)? {
            return Ok(member);
        }
        match functions::item_or_member(target, index) {
            Err(Stop::NeedsAzure) => self.symbol(Shape::Anything, "member", &[target.clone(), index.clone()]),
            result => result,
        }
    }

    /// Azure may never take this branch, so a failure in it is only one more thing that is not known.
    pub fn evaluate_in_doubt(&mut self, expression: &Expression, frame: &Frame) -> Result<Value> {
        match self.evaluate(expression, frame) {
            Err(Stop::Invalid(clause)) => self.symbol(Shape::Anything, "failure", &[clause.into()]),
            result => result,
        }
    }

    fn call(&mut self, name: &str, written: &[Expression], frame: &Frame) -> Result<Value> {
        match name {
            "if" => return self.choose(written, frame),
            "and" => return self.first_that_is(false, name, written, frame),
            "or" => return self.first_that_is(true, name, written, frame),
            "coalesce" => return self.coalesce(written, frame),
            _ => {}
        }
        if let Some(value) = self.call_with_lambda(name, written, frame)? {
            return Ok(value);
        }

        let arguments: Vec<Value> = written.iter().map(|it| self.evaluate(it, frame)).collect::<Result<_>>()?;
        if let ("tryget", [target, path @ ..]) = (name, arguments.as_slice())
            && self.is_declared(target)
        {
            return path.iter().try_fold(target.clone(), |value, index| self.access(&value, index));
        }
        let result = match functions::find(name) {
            Some(function) => return self.call_pure(name, &function, &arguments),
            None => self.call_in_context(name, &arguments, frame),
        };
        match result {
            Err(Stop::NeedsAzure) => self.symbol(Shape::Anything, name, &arguments),
            result => result,
        }
    }

    fn call_pure(&mut self, name: &str, function: &functions::Function, arguments: &[Value]) -> Result<Value> {
        let kind = functions::kind_for(name, function, arguments);
        match kind {
            Kind::Picks => self.budget.spend(arguments.first().map_or(0, Value::own_size) / UNIT)?,
            Kind::Arranges => {}
            // A comparison only reads, so a byte costs far less than one that is made.
            Kind::Compares => self.budget.spend(arguments.iter().map(Value::size).sum::<usize>() / 4)?,
            Kind::Joins | Kind::Derives | Kind::Hashes => self.budget.spend(arguments.iter().map(Value::size).sum())?,
        }

        let mut result = match (function.run)(arguments) {
            Err(Stop::NeedsAzure) => return self.symbol(function.shape_of_result(), name, arguments),
            result => result?,
        };
        if kind == Kind::Picks {
            return Ok(result);
        }
        if matches!(kind, Kind::Derives | Kind::Hashes) {
            self.budget.spend(result.size())?;
        }
        if matches!(kind, Kind::Joins | Kind::Derives | Kind::Hashes) && arguments.iter().any(Value::has_secret) {
            result = result.into_secret();
            if kind != Kind::Joins {
                let made_from = arguments.iter().flat_map(Value::secret_texts).collect();
                self.found.derived_secrets.push(DerivedSecret { made_from, value: result.to_json() });
            }
        }
        self.admit(result)
    }

    fn call_in_context(&mut self, name: &str, arguments: &[Value], frame: &Frame) -> Result<Value> {
        match (name, arguments) {
            ("parameters", [parameter]) => {
                match frame.find(&[Bound::FunctionArgument], Some(parameter.known_text()?)) {
                    Some(argument) => Ok(argument),
                    None => self.parameter(frame.deployment, parameter.known_text()?),
                }
            }
            ("variables", [variable]) => self.variable(frame.deployment, variable.known_text()?),
            ("lambdavariables", [variable]) => match frame.find(&[Bound::LambdaVariable], Some(variable.known_text()?))
            {
                Some(value) => Ok(value),
                None => invalid("`lambdaVariables` names no variable of a lambda around it"),
            },
            ("parameters" | "variables" | "lambdavariables", _) => wrong_count(),
            ("copyindex", _) => self.copy_index(arguments, frame),
            _ if name.contains('.') && !name.starts_with("this.") => self.call_user_function(name, arguments, frame),
            _ => {
                if let Some(value) = self.call_about_scope(name, arguments, frame)? {
                    return self.admit(value);
                }
                if let Some(value) = self.call_about_resource(name, arguments, frame)? {
                    return Ok(value);
                }
                let result = self.symbol(Shape::Anything, name, arguments)?;
                self.add_gap(&format!("whatif-gate doesn't know the function `{name}`"), Some(result.canonical()))?;
                Ok(result)
            }
        }
    }

    fn choose(&mut self, written: &[Expression], frame: &Frame) -> Result<Value> {
        let [condition, if_true, if_false] = written else { return wrong_count() };
        let condition = self.evaluate(condition, frame)?;
        if !condition.is_unknown() {
            return self.evaluate(if condition.truth()? { if_true } else { if_false }, frame);
        }
        let (if_true, if_false) = (self.evaluate_in_doubt(if_true, frame)?, self.evaluate_in_doubt(if_false, frame)?);
        self.either(&condition, if_true, if_false)
    }

    /// Keeps as much as the two values have in common.
    fn either(&mut self, condition: &Value, one: Value, other: Value) -> Result<Value> {
        self.budget.spend(one.size().saturating_add(other.size()))?;
        if one.canonical() == other.canonical() {
            return Ok(one);
        }
        if let (Ok(members), Ok(other_members)) = (one.members(), other.members())
            && members.iter().map(|(name, _)| name).eq(other_members.iter().map(|(name, _)| name))
        {
            let mut merged = Vec::new();
            for ((name, value), (_, other_value)) in members.iter().zip(other_members) {
                merged.push((name.clone(), self.either(condition, value.clone(), other_value.clone())?));
            }
            return self.admit(Value::object(merged));
        }
        let is_name = |value: &Value| {
            value.text().is_ok_and(|text| !text.is_empty() && !text.contains('/') && symbol::shows_all_slashes(text))
        };
        let shape = if is_name(&one) && is_name(&other) { Shape::Name } else { Shape::Anything };
        self.symbol(shape, "if", &[condition.clone(), one, other])
    }

    /// `and` ends at its first false argument, and `or` at its first true one.
    fn first_that_is(&mut self, deciding: bool, name: &str, written: &[Expression], frame: &Frame) -> Result<Value> {
        let mut unknown = Vec::new();
        for argument in written {
            let value = if unknown.is_empty() {
                self.evaluate(argument, frame)?
            } else {
                self.evaluate_in_doubt(argument, frame)?
            };
            if value.is_unknown() {
                unknown.push(value);
            } else if value.truth()? == deciding {
                return Ok(deciding.into());
            }
        }
        match unknown.as_slice() {
            [] => Ok((!deciding).into()),
            [only] => Ok(only.clone()),
            several => self.symbol(Shape::Anything, name, several),
        }
    }

    fn coalesce(&mut self, written: &[Expression], frame: &Frame) -> Result<Value> {
        let mut candidates = Vec::new();
        for argument in written {
            let value = self.evaluate(argument, frame)?;
            let is_surely_there = !value.is_null() && !value.may_be_anything();
            if !value.is_null() {
                candidates.push(value);
            }
            if is_surely_there {
                break;
            }
        }
        match candidates.as_slice() {
            [] => Ok(Value::NULL),
            [only] => Ok(only.clone()),
            several => self.symbol(Shape::Anything, "coalesce", several),
        }
    }

    fn copy_index(&mut self, arguments: &[Value], frame: &Frame) -> Result<Value> {
        let (name, offset) = match arguments {
            [] => (None, None),
            [offset] if offset.known_text().is_err() => (None, Some(offset)),
            [name] => (Some(name.known_text()?), None),
            [name, offset] => (Some(name.known_text()?), Some(offset)),
            _ => return wrong_count(),
        };
        let kinds: &[Bound] = if name.is_some() { &[Bound::MainLoop, Bound::PropertyLoop] } else { &[Bound::MainLoop] };
        let Some(index) = frame.find(kinds, name) else { return invalid("`copyIndex` stands outside its loop") };
        match (offset, functions::find("add")) {
            (Some(offset), Some(add)) => self.call_pure("add", &add, &[index, offset.clone()]),
            _ => Ok(index),
        }
    }
}

/// A member called `copy` is a list of loops only if it has their shape. It may also be a resource's own setting.
pub fn property_loops<'j>(name: &str, json: &'j Json) -> Option<Vec<(&'j str, &'j Json)>> {
    if !name.eq_ignore_ascii_case("copy") {
        return None;
    }
    let as_loop = |item: &'j Json| member(item, "count").and(text_member(item, "name")).map(|name| (name, item));
    let loops: Vec<_> = json.as_array()?.iter().map(as_loop).collect::<Option<_>>()?;
    if loops.is_empty() { None } else { Some(loops) }
}
