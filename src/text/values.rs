//! Defines the values that come as YAML in the config, and as one string from a flag or a pasted Action input.

use std::{collections::BTreeMap, fmt, marker::PhantomData, str::FromStr};

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, de};

use crate::text::choice::{deserialize_from_text, unknown_choice_message};

/// A list, or its items in one string between commas or line breaks.
#[derive(Debug, Clone, Default, PartialEq, Serialize, JsonSchema)]
#[schemars(inline, extend("type" = ["array", "string"]))]
pub struct List(pub Vec<String>);

impl FromStr for List {
    type Err = std::convert::Infallible;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let items = split_items(text).into_iter().map(str::trim).filter(|item| !item.is_empty());
        Ok(Self(items.map(str::to_owned).collect()))
    }
}

/// Splits at line breaks and commas. A comma inside a glob's braces belongs to the glob.
fn split_items(text: &str) -> Vec<&str> {
    let mut items = Vec::new();
    let mut item_start = 0;
    let mut brace_depth = 0;
    for (position, c) in text.char_indices() {
        match c {
            '{' => brace_depth += 1,
            '}' => brace_depth -= 1,
            ',' if brace_depth > 0 => {}
            ',' | '\n' => {
                items.push(&text[item_start..position]);
                item_start = position + 1;
            }
            _ => {}
        }
    }
    items.push(&text[item_start..]);
    items
}

impl<'de> Deserialize<'de> for List {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Visitor;

        impl<'de> de::Visitor<'de> for Visitor {
            type Value = List;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a list")
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<List, E> {
                text.parse().map_err(E::custom)
            }

            fn visit_seq<A: de::SeqAccess<'de>>(self, items: A) -> Result<List, A::Error> {
                Vec::deserialize(de::value::SeqAccessDeserializer::new(items)).map(List)
            }
        }

        deserializer.deserialize_any(Visitor)
    }
}

/// A mapping, or a string that holds one as JSON or YAML.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
#[schemars(inline, extend("type" = ["object", "string"]))]
pub struct Mapping<T>(pub BTreeMap<String, T>);

pub trait MappingValue: de::DeserializeOwned {
    /// Lets a value take back what parsing lost. `yaml` is the text that it was parsed from.
    fn restore_typed_text(&mut self, _yaml: &str) {}
}

impl MappingValue for String {}

impl<T: MappingValue> Mapping<T> {
    pub fn restore_typed_text(&mut self, yaml: &str) {
        for value in self.0.values_mut() {
            value.restore_typed_text(yaml);
        }
    }
}

impl<T: MappingValue> FromStr for Mapping<T> {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let members =
            super::yaml::parse(text).map_err(|error| format!("it must be a JSON or YAML object ({error})"))?;
        let mut mapping = Self(members);
        mapping.restore_typed_text(text);
        Ok(mapping)
    }
}

impl<'de, T: MappingValue> Deserialize<'de> for Mapping<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Visitor<T>(PhantomData<T>);

        impl<'de, T: MappingValue> de::Visitor<'de> for Visitor<T> {
            type Value = Mapping<T>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a mapping")
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Mapping<T>, E> {
                text.parse().map_err(E::custom)
            }

            fn visit_map<A: de::MapAccess<'de>>(self, members: A) -> Result<Mapping<T>, A::Error> {
                BTreeMap::deserialize(de::value::MapAccessDeserializer::new(members)).map(Mapping)
            }
        }

        deserializer.deserialize_any(Visitor(PhantomData))
    }
}

/// `true` or `false` in any letter case, quoted or not.
#[derive(Debug, Clone, Copy, PartialEq, JsonSchema)]
#[schemars(inline, extend("type" = ["boolean", "string"]))]
pub struct Switch(pub bool);

impl FromStr for Switch {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.trim().to_lowercase().as_str() {
            "true" => Ok(Self(true)),
            "false" => Ok(Self(false)),
            _ => Err(unknown_choice_message(text, &["true", "false"])),
        }
    }
}

impl Serialize for Switch {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&self.0)
    }
}

deserialize_from_text!(Switch);

/// A number from 0 to 100, with or without `%`.
#[derive(Debug, Clone, Copy, PartialEq, PartialOrd, JsonSchema)]
#[schemars(inline, extend("type" = ["number", "string"]))]
pub struct Percent(pub f64);

impl FromStr for Percent {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let number = text.trim().trim_end_matches('%').trim_end();
        match number.parse() {
            Ok(percent) if (0.0..=100.0).contains(&percent) => Ok(Self(percent)),
            _ => Err(format!("`{text}` is not a percentage from 0 to 100")),
        }
    }
}

impl fmt::Display for Percent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

deserialize_from_text!(Percent);

/// An amount of money from 0 up, quoted or not.
#[derive(Debug, Clone, Copy, PartialEq, PartialOrd, JsonSchema)]
#[schemars(inline, extend("type" = ["number", "string"]))]
pub struct Amount(pub f64);

impl FromStr for Amount {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.trim().parse::<f64>() {
            Ok(amount) if amount.is_finite() && amount >= 0.0 => Ok(Self(amount)),
            _ => Err(format!("`{text}` is not an amount from 0 up; write it as in 1500.50, with no currency sign")),
        }
    }
}

impl fmt::Display for Amount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

deserialize_from_text!(Amount);

/// A whole number from 0 up, quoted or not.
#[derive(Debug, Clone, Copy, PartialEq, PartialOrd, JsonSchema)]
#[schemars(inline, extend("type" = ["integer", "string"]))]
pub struct Count(pub usize);

impl FromStr for Count {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        text.trim().parse().map(Self).map_err(|_| format!("`{text}` is not a whole number from 0 up"))
    }
}

impl fmt::Display for Count {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

deserialize_from_text!(Count);
