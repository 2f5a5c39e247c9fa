//! Signs in to Azure, calls Azure Resource Manager (ARM), and turns its replies into the model in [`crate::plan`].

mod arm;
mod clean_up;
mod cloud;
mod connection;
mod error;
mod inventory;
mod options;
mod pace;
mod polling;
mod prices;
mod reads;
mod request;
mod sign_in;
mod timeout;
mod what_if;
mod wire;

pub use self::{
    arm::Arm,
    cloud::Cloud,
    connection::Connection,
    error::ArmError,
    inventory::{Collection, ListedStack, Permissions},
    options::AzureOptions,
    prices::{CostOptions, PriceList},
    sign_in::{SignIn, sign_in_is_set_up, subscription_of_azure_cli},
    timeout::{with_remaining_timeout, with_timeout},
    what_if::{RawResult, WhatIfResultId},
    wire::Document,
};

/// The API version for deployment stacks and their what-if results.
pub const STACKS_API: &str = "2025-07-01";
/// The API version for listing resource groups and the resources in them.
const RESOURCES_API: &str = "2021-04-01";
