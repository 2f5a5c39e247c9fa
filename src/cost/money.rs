//! Names a currency, and writes amounts for a reader.

use std::str::FromStr;

const SYMBOLS: [(&str, &str); 3] = [("USD", "$"), ("EUR", "€"), ("GBP", "£")];

/// A code of three capital letters.
#[derive(Debug, Clone)]
pub struct Currency(pub String);

impl FromStr for Currency {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let code = text.trim().to_ascii_uppercase();
        if code.len() == 3 && code.chars().all(|letter| letter.is_ascii_uppercase()) {
            return Ok(Self(code));
        }
        Err(format!("`{text}` is not a currency's code, such as USD or EUR"))
    }
}

/// Only a small amount keeps its cents, because an estimate is not that exact.
pub fn amount(value: f64, currency: &str) -> String {
    let mut number = format!("{:.2}", value.abs());
    if value.abs() >= 10.0 || number.ends_with(".00") {
        number = value.abs().round().to_string();
        for position in (1..number.len()).rev().skip(2).step_by(3) {
            number.insert(position, ',');
        }
    }
    match SYMBOLS.iter().find(|(code, _)| *code == currency) {
        Some((_, symbol)) => format!("{symbol}{number}"),
        None => format!("{number} {currency}"),
    }
}

pub fn signed_amount(value: f64, currency: &str) -> String {
    let sign = if value > 0.0 {
        "+"
    } else if value < 0.0 {
        "-"
    } else {
        ""
    };
    format!("{sign}{}", amount(value, currency))
}

#[cfg(test)]
#[test]
fn an_amount_has_its_sign_its_currency_and_cents_only_when_it_is_small() {
    for (value, currency, expected) in [
        (338.72, "USD", "+$339"),
        (-3.65, "EUR", "-€3.65"),
        (0.0, "USD", "$0"),
        (1234567.0, "JPY", "+1,234,567 JPY"),
        (999.6, "GBP", "+£1,000"),
    ] {
        assert_eq!(signed_amount(value, currency), expected);
    }
}
