//! Azure's retail price list. It applies a filter of `FIELD eq 'VALUE'` terms as the service does, minding letter case.

use std::ops::Deref;

use serde_json::{Value, json};

use super::{
    message::{Reply, Request},
    server::Server,
};

const FIELDS: [&str; 6] = ["serviceName", "armRegionName", "armSkuName", "skuName", "productName", "priceType"];

pub struct Prices(Server);

impl Deref for Prices {
    type Target = Server;
    fn deref(&self) -> &Server {
        &self.0
    }
}

impl Prices {
    /// The service has 1,000 rows on a page.
    pub fn start(rows: Vec<Value>, page_size: usize) -> Self {
        Self(Server::start(move |request| page(&rows, page_size, request).unwrap_or_else(|| Reply::empty(400))))
    }

    pub fn filters(&self) -> Vec<String> {
        self.requests().iter().filter_map(|request| request.param("$filter")).map(str::to_owned).collect()
    }
}

fn page(rows: &[Value], page_size: usize, request: &Request) -> Option<Reply> {
    if request.path != "/api/retail/prices" || request.param("$top").is_some() {
        return None;
    }
    let (filter, currency) = (request.param("$filter")?, request.param("currencyCode").unwrap_or("USD"));
    let mut found: Vec<&Value> = rows.iter().collect();
    for term in filter.split(" and ") {
        let (field, value) =
            term.strip_suffix('\'')?.split_once(" eq '").filter(|(field, _)| FIELDS.contains(field))?;
        found.retain(|row| row[if field == "priceType" { "type" } else { field }] == value);
    }
    if found.iter().any(|row| row["currencyCode"] == currency) {
        found.retain(|row| row["currencyCode"] == currency);
    }

    let skipped: usize = request.param("$skip").unwrap_or("0").parse().ok()?;
    let items: Vec<&Value> = found.iter().skip(skipped).take(page_size).copied().collect();
    let next = skipped + items.len();
    let link = format!("{}/api/retail/prices?currencyCode={currency}&$filter={filter}&$skip={next}", request.origin);
    let link = (next < found.len()).then_some(link);
    Some(Reply::json(
        200,
        &json!({ "BillingCurrency": currency, "Count": items.len(), "Items": items, "NextPageLink": link }),
    ))
}
