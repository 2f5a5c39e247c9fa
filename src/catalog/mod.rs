//! What we know about Azure's resource types. The facts are in the tables beside this file, which are built into the
//! binary. Types are looked up in any letter case.

mod inline_arrays;
mod noise;
mod resource_types;
pub mod risks;
mod secret_paths;
mod unseen_settings;

pub use self::{
    inline_arrays::{InlineArray, OmittedItems, inline_arrays_of},
    noise::{NoiseKind, is_known_noise},
    resource_types::{TypeTrait, has_trait, known_child_types},
    secret_paths::secret_paths_of,
    unseen_settings::unseen_settings_of,
};

/// The file explains its own format, and `cost/` reads it.
pub const PRICES: &str = include_str!("prices.yaml");

/// Splits a table into rows of `N` columns. Lines that start with `#` are comments.
pub fn rows<const N: usize>(table: &'static str) -> impl Iterator<Item = [&'static str; N]> {
    table.lines().filter(|line| !line.starts_with('#')).map(|line| {
        let columns: Vec<&str> = line.split('\t').collect();
        columns.try_into().unwrap_or_else(|_| panic!("the row `{line}` must have {N} columns with tabs between them"))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_table_is_read_and_ignores_letter_case() {
        assert!(has_trait("microsoft.network/DNSZONES", TypeTrait::HoldsData));
        assert!(!has_trait("Microsoft.Network/dnsZones", TypeTrait::CreatesOthers));
        let arrays = inline_arrays_of("MICROSOFT.NETWORK/virtualnetworks");
        assert_eq!(arrays[0].omitted_items, OmittedItems::KeptIfArrayIsAbsent { from_api_version: "2023-09-01" });
        assert!(secret_paths_of("Microsoft.Kusto/clusters/databases/scripts").contains(&"properties.scriptContent"));
        assert_eq!(known_child_types("Microsoft.Sql/servers"), ["databases"]);
    }
}
