//! Reads Azure's retail price list. It needs no sign-in, and is sent no token.

use std::{rc::Rc, time::Duration};

use anyhow::{Context, Result, bail, ensure};
use futures::future::join_all;
use serde::Deserialize;
use tokio::sync::Semaphore;
use url::Url;

use super::with_timeout;
use crate::{
    cost::{Charge, Currency},
    http::{self, Http, PAGE_LIMIT, Reply},
    plan::{PriceBook, PriceQuery, PriceRow},
    system::once_per_key::OncePerKey,
    text::{escape::percent_encoded, wording::quoted},
};

const PATH: &str = "/api/retail/prices";
const API_VERSION: &str = "2023-01-01-preview";
/// No real price comes near this in any currency, so a reply with a higher one is broken.
const HIGHEST_PRICE: f64 = 1e12;
/// The service publishes no rate limit, and is known to throttle.
const QUERIES_AT_ONCE: usize = 4;
/// This is for all pages of one query, with the waits for its turn and for throttling.
const TIME_LIMIT: Duration = Duration::from_secs(120);

#[derive(Debug, Clone, clap::Args)]
#[command(next_help_heading = "Cost")]
pub struct CostOptions {
    /// Add the change in monthly cost to the report, from Azure's list prices
    #[arg(long)]
    pub cost: bool,
    /// The currency of the estimate and of max-cost-increase
    #[arg(long, value_name = "CODE", default_value = "USD")]
    pub currency: Currency,
    /// The address of the price list, for a mirror
    #[arg(long, value_name = "URL", default_value = "https://prices.azure.com")]
    prices_endpoint: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Page {
    items: Vec<ListedRow>,
    next_page_link: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ListedRow {
    #[serde(flatten)]
    row: PriceRow,
    currency_code: String,
    /// The list keeps a price for a while after another has replaced it.
    effective_end_date: Option<jiff::Timestamp>,
}

pub struct PriceList {
    http: Http,
    address: Url,
    pub currency: String,
    slots: Semaphore,
    /// A failure is kept as text, because errors can't be cloned.
    answers: OncePerKey<PriceQuery, Result<Rc<[PriceRow]>, String>>,
}

impl PriceList {
    pub fn new(options: &CostOptions, http: &Http) -> Result<Self> {
        let mut address = http::secure_address(options.prices_endpoint.trim()).context("--prices-endpoint")?;
        let folder = address.path().trim_end_matches('/').trim_end_matches(PATH).to_owned();
        address.set_path(&format!("{folder}{PATH}"));
        let (currency, slots) = (options.currency.0.clone(), Semaphore::new(QUERIES_AT_ONCE));
        Ok(Self { http: http.clone(), address, currency, slots, answers: OncePerKey::default() })
    }

    /// Adds the rows that fit each charge for which the book has no answer yet. Returns the first failure, if any.
    pub async fn complete(&self, book: &mut PriceBook, charges: &[Charge]) -> Option<String> {
        if book.currency != self.currency {
            *book = PriceBook { currency: self.currency.clone(), answers: Vec::new() };
        }
        let mut by_query: Vec<&[Charge]> = charges.chunk_by(|one, next| one.query == next.query).collect();
        by_query.retain(|charges| book.rows_for(&charges[0].query).is_none());
        let answers = join_all(by_query.iter().map(|charges| self.rows_for(&charges[0].query))).await;

        let mut failure = None;
        for (charges, answer) in by_query.into_iter().zip(answers) {
            match answer {
                Ok(rows) => {
                    let used = rows.iter().filter(|row| charges.iter().any(|charge| charge.fits(row)));
                    book.answers.push((charges[0].query.clone(), used.cloned().collect()));
                }
                Err(cause) => failure = failure.or(Some(cause)),
            }
        }
        failure
    }

    async fn rows_for(&self, query: &PriceQuery) -> Result<Rc<[PriceRow]>, String> {
        let rows = self.cached_rows(query).await?;
        // The filter minds the letter case of a machine's size, and a deploy doesn't.
        if rows.is_empty() && query.sku.as_ref().is_some_and(|(field, _)| field == "armSkuName") {
            return self.cached_rows(&PriceQuery { sku: None, ..query.clone() }).await;
        }
        Ok(rows)
    }

    async fn cached_rows(&self, query: &PriceQuery) -> Result<Rc<[PriceRow]>, String> {
        let read = async {
            let rows = with_timeout(TIME_LIMIT, self.read_all_pages(query)).await;
            let origin = self.address.origin().ascii_serialization();
            let context = format!("cannot read the prices of {} from {origin}", quoted(&query.service));
            rows.map(Rc::from).map_err(|error| format!("{context}: {error:#}"))
        };
        self.answers.get(query.clone(), read).await
    }

    async fn read_all_pages(&self, query: &PriceQuery) -> Result<Vec<PriceRow>> {
        let _slot = self.slots.acquire().await;
        let client = self.http.client()?;
        let mut address = self.first_page_of(query);
        let mut rows = Vec::new();
        for _ in 0..PAGE_LIMIT {
            let reply = http::retry(async || Reply::fetch(client.get(address.clone())).await).await?;
            ensure!(reply.status.is_success(), "it answered {}; check --currency and --prices-endpoint", reply.status);
            let page: Page = reply.json()?;
            for listed in page.items {
                let currency = quoted(&listed.currency_code);
                ensure!(listed.currency_code == self.currency, "it gave them in {currency}; choose another --currency");
                ensure!((0.0..HIGHEST_PRICE).contains(&listed.row.retail_price), "it has a price that can't be right");
                if listed.effective_end_date.is_none_or(|end| end > jiff::Timestamp::now()) {
                    rows.push(listed.row);
                }
            }
            let Some(link) = page.next_page_link.filter(|link| !link.is_empty()) else { return Ok(rows) };
            // A mirror may pass on Azure's own links, so only a link's query counts.
            let next = address.join(&link).context("the link to the next page is no address")?;
            ensure!(next.query() != address.query(), "a page names itself as the next one");
            address.set_query(next.query());
        }
        bail!("it has more than {PAGE_LIMIT} pages")
    }

    /// `$top` would corrupt the link to the next page, and `isPrimaryMeterRegion` would hide some services' prices.
    fn first_page_of(&self, query: &PriceQuery) -> Url {
        let mut terms = vec![("serviceName", query.service.as_str()), ("armRegionName", &query.region)];
        terms.extend(query.sku.as_ref().map(|(field, sku)| (field.as_str(), sku.as_str())));
        terms.push(("priceType", "Consumption"));
        let terms: Vec<String> = terms.iter().map(|(field, value)| format!("{field} eq '{value}'")).collect();

        let filter = percent_encoded(&terms.join(" and ")).to_string();
        let mut address = self.address.clone();
        address.set_query(Some(&format!("api-version={API_VERSION}&currencyCode={}&$filter={filter}", self.currency)));
        address
    }
}
