//! The rows of Azure's retail price list that a stack's estimate uses. They are saved with its result.

use serde::{Deserialize, Serialize};

/// One request to the price list. It holds nothing but a service's name, a region and a SKU.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct PriceQuery {
    pub service: String,
    pub region: String,
    /// This has the field of the filter that takes the SKU, and the SKU.
    pub sku: Option<(String, String)>,
}

/// The fields have the names that the price list gives them.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PriceRow {
    pub product_name: String,
    pub sku_name: String,
    pub meter_name: String,
    #[serde(default)]
    pub arm_sku_name: Option<String>,
    pub unit_of_measure: String,
    #[serde(default)]
    pub tier_minimum_units: f64,
    pub retail_price: f64,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct PriceBook {
    pub currency: String,
    /// A query that failed is missing. One that no row fits has no rows.
    pub answers: Vec<(PriceQuery, Vec<PriceRow>)>,
}

impl PriceBook {
    pub fn rows_for(&self, query: &PriceQuery) -> Option<&[PriceRow]> {
        self.answers.iter().find(|(own, _)| own == query).map(|(_, rows)| rows.as_slice())
    }
}
