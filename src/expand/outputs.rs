//! Works out the main template's outputs, which other stacks may take as parameters.

use super::{
    Reader,
    evaluator::{Evaluator, Frame},
    symbol::Shape,
    value::Value,
};
use crate::text::json::{member, members_of};

impl Evaluator<'_> {
    /// An output declares no resource, so what goes wrong here is no gap in the list of resources.
    pub fn add_main_outputs(&mut self) {
        let template = self.input.template;
        let gap_count = self.found.gaps.len();
        let (secure_count, derived_count) = (self.found.secure_values.len(), self.found.derived_secrets.len());
        for (name, declaration) in members_of(member(template, "outputs")) {
            self.reader = Reader::Output(name.clone());
            let Ok(mut value) = self.output(template, declaration, &Frame::of(0)) else { continue };
            if value.has_secret() {
                value = Value::symbol(Shape::Anything, "secret output", &[value]);
            }
            if self.budget.spend(value.size()).is_ok() {
                self.found.outputs.insert(name.to_lowercase(), value.to_json());
            }
        }
        self.found.gaps.truncate(gap_count);
        // Marking an output as secure doesn't make a secret of a value that the resources show.
        self.found.secure_values.truncate(secure_count);
        self.found.derived_secrets.truncate(derived_count);
    }
}
