//! Works out which generated files are stale.
//!
//! A file has text of its own around its generated parts. Each part stands between the comments `generated: NAME` and
//! `end of generated`.

use std::path::Path;

use anyhow::{Context, Result};
use whatif_gate::definitions;

use crate::{Edit, action, commands, config, pipeline, read, rules, task};

pub struct Part {
    name: String,
    text: String,
}

impl Part {
    pub fn new(name: &str, text: String) -> Self {
        Self { name: name.to_owned(), text }
    }
}

pub fn edits(root: &Path) -> Result<Vec<Edit>> {
    let schema = definitions::config_schema()?;
    let files = [
        ("docs/rules.md", rules::page()),
        ("docs/commands.md", commands::page()),
        ("docs/config.md", config::page(&serde_json::from_str(&schema)?)),
        ("action.yml", action::manifest()),
        ("docs/action.md", action::page(&read(root, "action.yml")?, &read(root, "setup/action.yml")?)?),
        ("examples/azure-pipelines/whatif-gate.yml", pipeline::template()),
        ("docs/pipeline-template.md", pipeline::page()),
        ("docs/task.md", task::page()),
    ];

    let mut edits = Vec::new();
    for (path, parts) in files {
        let old_content = read(root, path)?;
        let mut content = old_content.clone();
        for part in parts {
            content = with_part(&content, &part).with_context(|| format!("cannot update {path}"))?;
        }
        if content != old_content {
            edits.push(Edit { path: path.to_owned(), content });
        }
    }
    let whole_files = [
        ("docs/whatif-gate.schema.json", schema),
        ("task/task.json", task::manifest(&read(root, "action.yml")?)?),
        ("task/flags.json", task::flags()),
    ];
    for (path, content) in whole_files {
        if read(root, path).ok().as_ref() != Some(&content) {
            edits.push(Edit { path: path.to_owned(), content });
        }
    }
    Ok(edits)
}

fn with_part(content: &str, part: &Part) -> Result<String> {
    let lines: Vec<&str> = content.split_inclusive('\n').collect();
    let marker = format!("generated: {}", part.name);
    let start = lines.iter().position(|line| is_comment(line, &marker));
    let start = start.with_context(|| format!("add the comments `{marker}` and `end of generated` to it"))?;
    let length = lines[start..].iter().position(|line| is_comment(line, "end of generated"));
    let end = start + length.with_context(|| format!("no comment `end of generated` follows `{marker}`"))?;
    Ok(lines[..=start].concat() + &part.text + &lines[end..].concat())
}

fn is_comment(line: &str, text: &str) -> bool {
    let line = line.trim();
    line == format!("# {text}") || line == format!("<!-- {text} -->")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_generated_files_are_current() -> Result<()> {
        let stale: Vec<String> = edits(Path::new(env!("CARGO_MANIFEST_DIR")))?.into_iter().map(|it| it.path).collect();
        assert!(stale.is_empty(), "{stale:?} must be written again: run `cargo xtask generate`");
        Ok(())
    }

    #[test]
    fn only_the_named_part_is_replaced() -> Result<()> {
        let file = |text: &str| {
            format!("# generated: a b\nkept\n# end of generated\n  # generated: a\n{text}  # end of generated\nrest\n")
        };
        assert_eq!(with_part(&file("old\n"), &Part::new("a", "new\n".to_owned()))?, file("new\n"));
        assert!(with_part(&file(""), &Part::new("c", String::new())).is_err());
        Ok(())
    }
}
