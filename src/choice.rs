//! Values that people type: enums in any letter case, and whatever else is parsed from text.

use std::{fmt, marker::PhantomData, str::FromStr};

use serde::de;

use crate::wording::nearest;

/// Defines an enum that is read in any letter case, from config, flags and Azure alike, and written as spelt here.
macro_rules! choice {
    ($(#[$meta:meta])* $name:ident { $($(#[$doc:meta])* $variant:ident = $text:literal,)+ }) => {
        $(#[$meta])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, schemars::JsonSchema)]
        pub enum $name {
            $($(#[$doc])* #[serde(rename = $text)] $variant,)+
        }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            pub fn as_str(self) -> &'static str {
                match self { $(Self::$variant => $text,)+ }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str(self.as_str())
            }
        }

        impl std::str::FromStr for $name {
            type Err = String;

            fn from_str(text: &str) -> Result<Self, String> {
                let found = Self::ALL.iter().find(|choice| choice.as_str().eq_ignore_ascii_case(text.trim()));
                found.copied().ok_or_else(|| $crate::choice::refusal(text, &[$($text),+]))
            }
        }

        $crate::choice::deserialize_from_text!($name);
    };
}
pub(crate) use choice;

/// Reads a type from the config as its flag is read: through `FromStr`.
macro_rules! deserialize_from_text {
    ($name:ident) => {
        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                $crate::choice::from_text(deserializer)
            }
        }
    };
}
pub(crate) use deserialize_from_text;

pub fn refusal(text: &str, choices: &[&str]) -> String {
    match nearest(text, choices.iter().copied()) {
        Some(nearest) if choices.len() > 6 => format!("`{text}` is not known; did you mean `{nearest}`?"),
        _ => format!("`{text}` is not one of `{}`", choices.join("`, `")),
    }
}

/// Parses inside the visitor, so that an error carries the value's own line and column.
pub fn from_text<'de, D: de::Deserializer<'de>, T: FromStr<Err: fmt::Display>>(deserializer: D) -> Result<T, D::Error> {
    struct Text<T>(PhantomData<T>);

    impl<T: FromStr<Err: fmt::Display>> de::Visitor<'_> for Text<T> {
        type Value = T;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("text")
        }

        fn visit_str<E: de::Error>(self, text: &str) -> Result<T, E> {
            text.parse().map_err(E::custom)
        }
    }

    deserializer.deserialize_string(Text(PhantomData))
}
