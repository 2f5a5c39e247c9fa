//! Works out which resources a template and its parameters declare, without asking Azure. It does no I/O.
//!
//! `evaluator` evaluates expressions, with the help of `functions` and `lambdas`. `deployment` holds one template's
//! parameters and variables, `instances` turns its declarations into resources, and `modules` goes into nested
//! templates. `walk` visits all of those in turn. What only Azure knows stays a [`symbol`].

mod declaration;
mod declared_values;
mod deployment;
mod evaluator;
mod functions;
mod instances;
mod lambdas;
mod modules;
mod outputs;
mod references;
mod scope;
mod stop;
pub mod symbol;
#[cfg(test)]
pub mod tests;
mod value;
mod walk;

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Map, Value as Json};

pub use self::{
    declaration::{DeclarationFacts, DeclarationPath, Step},
    modules::linked_paths,
    outputs::{Outputs, outputs_for_other_stacks},
    scope::symbol_for_location_of,
};
use self::{evaluator::Evaluator, stop::Stop};
use crate::plan::ResourceId;

/// The evaluator recurses, within its limits, so the thread that runs it needs a stack of this size.
pub const STACK_SIZE: usize = 64 << 20;

pub struct Input<'a> {
    pub template: &'a Json,
    /// These are the entries of a parameters file, such as `{ "value": 1 }`.
    pub parameters: &'a Map<String, Json>,
    pub external_inputs: &'a Json,
    /// The templates that a `relativePath` leads to, by their paths from the main template's folder.
    pub linked_templates: &'a BTreeMap<String, Json>,
    /// The id of the resource group, subscription or management group that is deployed to. The tenant's is empty.
    pub scope_id: &'a str,
    pub location: Option<&'a str>,
    pub is_public_cloud: bool,
    /// Each text that stands in for a variable that the run lacks, with that variable's name.
    pub placeholders: &'a BTreeMap<String, String>,
    /// The texts among the parameters that hold a secret, whatever type their parameter has.
    pub secret_texts: &'a BTreeSet<String>,
}

#[derive(Debug, Default)]
pub struct Expansion {
    /// Each id comes once, in the order of the template.
    pub resources: Vec<DeclaredResource>,
    /// While there is a gap, the template may declare more than `resources`, or other values.
    pub gaps: Vec<Gap>,
    /// The values of the secure parameters and outputs, at any level.
    pub secure_values: Vec<Json>,
    pub derived_secrets: Vec<DerivedSecret>,
    /// Every declaration that was reached, whether or not it gave a resource.
    pub declarations: BTreeMap<DeclarationPath, DeclarationFacts>,
    /// The main template's outputs, by their names in lower case. One that can't be evaluated is left out, and one
    /// that holds a secret is a symbol.
    pub outputs: Map<String, Json>,
    /// The resources that the template reads with `reference`, `list*` or `existing`.
    pub reads: BTreeSet<Read>,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Read {
    /// It may have symbols, and never comes from a secure parameter.
    pub id: String,
    pub reader: Reader,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reader {
    /// No single resource reads it, as with an `existing` declaration.
    #[default]
    Template,
    /// This has the name of a resource or a module, which may have symbols.
    Resource(String),
    Output(String),
}

/// A value that a function made from a secure one, such as a part of it, or all of it in base64.
#[derive(Debug)]
pub struct DerivedSecret {
    /// The secret texts among the function's arguments.
    pub made_from: Vec<String>,
    pub value: Json,
}

/// The texts in this may have symbols, and the body may have secrets.
#[derive(Debug, Clone, Default)]
pub struct DeclaredResource {
    pub id: String,
    /// A part of the id comes from a secure parameter.
    pub id_has_secret: bool,
    pub resource_type: String,
    /// The name has the names of the parents before it, as in `sql-core/orders`.
    pub name: String,
    pub body: Json,
    /// The texts in the body that come from a secure parameter, wholly or in part.
    pub secret_texts: Vec<String>,
    /// This has the symbol of each condition and count that only Azure knows, for the resource and its modules.
    pub unknown_conditions: String,
    pub declaration: DeclarationPath,
}

impl DeclaredResource {
    pub fn is_potential(&self) -> bool {
        !self.unknown_conditions.is_empty()
    }

    pub fn has_unknown_id(&self) -> bool {
        symbol::is_in(&self.id)
    }

    /// Two commits declare the same resource when this is equal. Without symbols, it is the true id.
    pub fn identity(&self) -> ResourceId {
        ResourceId::new(symbol::as_identity(&self.id))
    }
}

/// A part of the template that could not be expanded.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Gap {
    /// This says where the gap is and what causes it. It may quote a secret.
    pub description: String,
    /// This is equal in two commits only if the gap hides the same in both. It is `None` when we can't tell.
    pub fingerprint: Option<String>,
}

impl Expansion {
    /// For a template that we can't see at all. A `fingerprint` must change whenever the deploy would.
    pub fn of_unseen_template(description: String, fingerprint: Option<String>) -> Self {
        Self { gaps: vec![Gap { description, fingerprint }], ..Self::default() }
    }
}

pub fn expand(input: &Input) -> Expansion {
    let mut evaluator = Evaluator::new(input);
    let walked = evaluator.walk_main_template();
    if walked.is_ok() {
        evaluator.add_main_outputs();
    }
    let mut expansion = evaluator.found;
    if let Err(stop) = walked {
        let description = match stop {
            Stop::OverLimit(limit) => format!("the template is too large to expand, as {limit}"),
            other => format!("the template can't be expanded, as {}", other.clause()),
        };
        // A part of a runaway template's resources would only mislead.
        (expansion.resources, expansion.reads) = Default::default();
        expansion.gaps = vec![Gap { description, fingerprint: None }];
    }
    expansion.gaps.sort();
    expansion.gaps.dedup();
    expansion
}
