//! An object whose members are parsed only when asked for, so that one row at a time is in memory as a tree.

use std::{collections::BTreeMap, fmt};

use serde::{
    Deserialize, Deserializer,
    de::{self, MapAccess, SeqAccess, Visitor},
};
use serde_json::{Value, value::RawValue};

/// On the way to the rows. They are opened as they are met, as each further pass over a large result is slow.
const CONTAINERS: [&str; 4] = ["properties", "changes", "resourceChanges", "potentialChanges"];

#[derive(Default)]
pub struct Members<'a>(BTreeMap<String, Member<'a>>);

enum Member<'a> {
    Raw(&'a RawValue),
    Object(Members<'a>),
    List(Vec<&'a RawValue>),
    /// Null, or a scalar where a container belongs.
    Nothing,
}

impl<'a> Members<'a> {
    /// Moves the members of the object `name` up into this one.
    pub fn lift(&mut self, name: &str) {
        let key = self.0.keys().find(|key| key.eq_ignore_ascii_case(name)).cloned();
        if let Some(Member::Object(inner)) = key.and_then(|key| self.0.remove(&key)) {
            self.0.extend(inner.0.into_iter().filter(|(_, member)| !matches!(member, Member::Nothing)));
        }
    }

    /// Also when it is null.
    pub fn has(&self, name: &str) -> bool {
        self.get(name).is_some()
    }

    pub fn object(&self, name: &str) -> Option<&Self> {
        if let Member::Object(members) = self.container(name)? { Some(members) } else { None }
    }

    pub fn list(&self, name: &str) -> Option<&[&'a RawValue]> {
        if let Member::List(items) = self.container(name)? { Some(items) } else { None }
    }

    pub fn value(&self, name: &str) -> Option<Value> {
        if let Member::Raw(json) = self.get(name)? { serde_json::from_str(json.get()).ok() } else { None }
    }

    pub fn text(&self, name: &str) -> Option<String> {
        serde_json::from_value(self.value(name)?).ok()
    }

    fn container(&self, name: &str) -> Option<&Member<'a>> {
        assert!(CONTAINERS.contains(&name), "`{name}` would always read as missing");
        self.get(name)
    }

    fn get(&self, name: &str) -> Option<&Member<'a>> {
        self.0.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, member)| member)
    }
}

impl<'de> Deserialize<'de> for Members<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match deserializer.deserialize_map(Container)? {
            Member::Object(members) => Ok(members),
            _ => Err(de::Error::custom("expected an object")),
        }
    }
}

impl<'de> Deserialize<'de> for Member<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Container)
    }
}

struct Container;

macro_rules! visit_as_nothing {
    ($($method:ident($($kind:ty)?)),+) => {
        $(fn $method<E: de::Error>(self $(, _: $kind)?) -> Result<Self::Value, E> { Ok(Member::Nothing) })+
    };
}

impl<'de> Visitor<'de> for Container {
    type Value = Member<'de>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Self::Value, A::Error> {
        let mut members = Members::default();
        while let Some(name) = entries.next_key::<String>()? {
            let member = match CONTAINERS.iter().any(|container| container.eq_ignore_ascii_case(&name)) {
                true => entries.next_value()?,
                false => entries.next_value::<Option<&RawValue>>()?.map_or(Member::Nothing, Member::Raw),
            };
            members.0.insert(name, member);
        }
        Ok(Member::Object(members))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Self::Value, A::Error> {
        Vec::deserialize(de::value::SeqAccessDeserializer::new(items)).map(Member::List)
    }

    visit_as_nothing!(visit_unit(), visit_bool(bool), visit_i64(i64), visit_u64(u64), visit_f64(f64), visit_str(&str));
}
