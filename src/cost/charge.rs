//! Finds the one price that fits a charge.

use super::sizing::whole_text_pattern;
use crate::plan::{PriceQuery, PriceRow};

pub const HOURS_IN_A_MONTH: f64 = 730.0;

#[derive(Debug, Clone, PartialEq)]
pub struct Charge {
    pub query: PriceQuery,
    pub(super) patterns: Patterns,
    pub(super) quantity: f64,
}

/// A row must match each of these that is set, except for `except_sku`, which it must not match.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Patterns {
    pub product: Option<String>,
    pub sku: Option<String>,
    pub except_sku: Option<String>,
    pub arm_sku: Option<String>,
    pub meter: Option<String>,
    pub unit: Option<String>,
    pub tier_start: u32,
}

impl Charge {
    /// Charges with the same key fit the same rows.
    pub fn key(&self) -> (&PriceQuery, &Patterns) {
        (&self.query, &self.patterns)
    }

    pub fn fits(&self, row: &PriceRow) -> bool {
        // The price list writes `P0v3`, but `P1 v3`.
        let is_match = |pattern: &String, text: &str| {
            whole_text_pattern(&pattern.replace(' ', "")).is_match(&text.replace(' ', ""))
        };
        let patterns = &self.patterns;
        let wanted = [
            (&patterns.product, row.product_name.as_str()),
            (&patterns.sku, &row.sku_name),
            (&patterns.arm_sku, row.arm_sku_name.as_deref().unwrap_or_default()),
            (&patterns.meter, &row.meter_name),
            (&patterns.unit, &row.unit_of_measure),
        ];
        row.tier_minimum_units == f64::from(patterns.tier_start)
            && wanted.iter().all(|(pattern, text)| pattern.as_ref().is_none_or(|pattern| is_match(pattern, text)))
            && !patterns.except_sku.as_ref().is_some_and(|pattern| is_match(pattern, &row.sku_name))
    }

    /// The error says in a clause why there is no price. The list has some rows twice, so only other prices conflict.
    pub(super) fn monthly_cost(&self, rows: &[PriceRow]) -> Result<f64, String> {
        let mut prices = rows.iter().filter(|row| self.fits(row)).map(monthly_price);
        let Some(price) = prices.next() else {
            return Err(format!("no meter fits it in `{}`", self.query.region));
        };
        if prices.any(|other| other != price) {
            return Err("several meters fit it".to_owned());
        }
        Ok(price.ok_or("its meter is not billed by time")? * self.quantity)
    }
}

fn monthly_price(row: &PriceRow) -> Option<f64> {
    let units_in_a_month = match row.unit_of_measure.as_str() {
        "1 Hour" | "1/Hour" | "1 GiB/Hour" => HOURS_IN_A_MONTH,
        "1/Day" => HOURS_IN_A_MONTH / 24.0,
        "1/Month" | "1 GB/Month" | "1 GiB/Month" => 1.0,
        _ => return None,
    };
    Some(row.retail_price * units_in_a_month)
}
