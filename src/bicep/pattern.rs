//! Strings that are only partly known.

/// Literal parts, with a gap of unknown text between each two. The default is the empty string.
#[derive(Debug, Default, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Pattern {
    before_gaps: Vec<String>,
    end: String,
}

impl Pattern {
    pub fn anything() -> Self {
        let mut pattern = Self::default();
        pattern.push_gap();
        pattern
    }

    /// The string, if all of it is known.
    pub fn literal(&self) -> Option<&str> {
        self.before_gaps.is_empty().then_some(&self.end)
    }

    /// With a `*` for each gap.
    pub fn starred(&self) -> String {
        self.before_gaps.iter().flat_map(|part| [part, "*"]).chain([self.end.as_str()]).collect()
    }

    pub fn push_text(&mut self, text: &str) {
        self.end.push_str(text);
    }

    pub fn push_gap(&mut self) {
        if self.before_gaps.is_empty() || !self.end.is_empty() {
            self.before_gaps.push(std::mem::take(&mut self.end));
        }
    }

    pub fn push_lowercase(&mut self, other: &Self) {
        for part in &other.before_gaps {
            self.push_text(&part.to_lowercase());
            self.push_gap();
        }
        self.push_text(&other.end.to_lowercase());
    }

    pub fn matches(&self, text: &str) -> bool {
        let Some((start, middle)) = self.before_gaps.split_first() else {
            return text == self.end;
        };
        let between = (text.strip_prefix(start)).and_then(|rest| rest.strip_suffix(&self.end));
        let rest =
            between.and_then(|between| (middle.iter()).try_fold(between, |rest, part| Some(rest.split_once(part)?.1)));
        rest.is_some()
    }
}
