//! Works out what a change adds to the monthly bill, from Azure's list prices. It does no I/O.
//!
//! `table` reads how each type maps to its meters. `billed` keeps the settings that the table needs while a row is
//! read, and `sizing` turns those into charges. `changes` finds the rows that alter the bill, `charge` prices one
//! charge, and `estimate` adds up the differences.

pub mod billed;
mod changes;
mod charge;
mod estimate;
mod money;
mod sizing;
mod table;
#[cfg(test)]
mod tests;

pub use self::{
    changes::charges_in,
    charge::{Charge, HOURS_IN_A_MONTH},
    estimate::{Estimate, Item, Priced, Subject, estimate},
    money::{Currency, amount, signed_amount},
    table::load_table,
};
