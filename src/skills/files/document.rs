//! A JSON file that others write too. It is edited in place, so every byte that we do not mean to
//! change stays: unknown fields, key order, layout and the spelling of numbers.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result, anyhow};
use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Value, ser};

use crate::{disk, text};

const LIMIT: u64 = 256 << 20;

pub struct Document {
    /// Always one JSON object.
    text: String,
    /// Where each of its values is.
    values: BTreeMap<String, Range<usize>>,
}

/// What takes the place of some of the text.
type Splice = (Range<usize>, String);

impl Document {
    /// A file that is missing or empty reads as an empty object.
    pub fn read(path: &Path) -> Result<Self> {
        let read = || {
            let text = if path.exists() { text::read(path, LIMIT)? } else { String::new() };
            let text = if text.trim().is_empty() { "{}\n".into() } else { text };
            Self::parse(text)
                .map_err(|error| anyhow!("it is not a JSON object ({error}); mend it there"))
        };
        read().with_context(|| format!("cannot read {}", path.display()))
    }

    fn parse(text: String) -> serde_json::Result<Self> {
        let values = serde_json::from_str::<BTreeMap<String, &RawValue>>(&text)?.into_iter();
        let values = values.map(|(key, value)| (key, range(&text, value.get()))).collect();
        Ok(Self { text, values })
    }

    /// Reads the file as it is now, and puts the edited one in its place.
    /// Other `evals` wait their turn.
    pub fn edit(path: &Path, edit: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let _turn = disk::take_turn(path)?;
        let mut document = Self::read(path)?;
        edit(&mut document).with_context(|| format!("cannot write {}", path.display()))?;
        disk::replace(path, &document.text)
    }

    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    /// The text of the value at `key`.
    pub fn raw(&self, key: &str) -> &str {
        self.values.get(key).map_or("null", |range| &self.text[range.clone()])
    }

    pub fn get(&self, key: &str) -> Value {
        serde_json::from_str(self.raw(key)).unwrap_or_default()
    }

    /// The text of each entry of the list at `key`.
    pub fn entries(&self, key: &str) -> Result<Vec<&str>> {
        let entries: Option<Vec<&RawValue>> = serde_json::from_str(self.raw(key))
            .map_err(|_| anyhow!("its {key:?} is not a list; put it in square brackets"))?;
        Ok(entries.into_iter().flatten().map(RawValue::get).collect())
    }

    pub fn set(&mut self, key: &str, value: Value) -> Result<()> {
        self.apply(self.setting(&self.text, vec![(key, value)]))
    }

    /// Sets, in each object of the list at `key`, the fields that `fields` gives for it.
    pub fn amend<'a>(
        &mut self,
        key: &str,
        fields: impl Fn(&Value) -> Vec<(&'a str, Value)>,
    ) -> Result<()> {
        let objects = self.entries(key)?.into_iter().filter(|entry| entry.starts_with('{'));
        let amended = objects.flat_map(|object| {
            self.setting(object, fields(&serde_json::from_str(object).unwrap_or_default()))
        });
        self.apply(amended.collect())
    }

    /// Adds `rows` to the list at `key`. A row takes the place of one with the same `identity`
    /// fields, so that writing it twice is writing it once.
    pub fn upsert(&mut self, key: &str, identity: &[&str], rows: Vec<Value>) -> Result<()> {
        if self.raw(key) == "null" {
            self.set(key, Value::Array(Vec::new()))?;
        }
        let identify = |row: &Value| -> Vec<String> {
            identity.iter().map(|&field| row[field].to_string()).collect()
        };
        let known = |old| (identify(&serde_json::from_str(old).unwrap_or_default()), old);
        let old: BTreeMap<_, _> = self.entries(key)?.into_iter().map(known).collect();
        let (mut splices, mut added) = (Vec::new(), Vec::new());
        for row in rows {
            match old.get(&identify(&row)) {
                Some(old) => splices.push(self.replacing(old, &row)),
                None => added.push((String::new(), row)),
            }
        }
        splices.extend(self.adding(self.raw(key), &added));
        self.apply(splices)
    }

    fn setting(&self, object: &str, fields: Vec<(&str, Value)>) -> Vec<Splice> {
        let old: BTreeMap<String, &RawValue> = serde_json::from_str(object).unwrap_or_default();
        let (mut splices, mut added) = (Vec::new(), Vec::new());
        for (key, value) in fields {
            match old.get(key) {
                Some(old) => splices.push(self.replacing(old.get(), &value)),
                None => added.push((format!("{}: ", Value::from(key)), value)),
            }
        }
        splices.extend(self.adding(object.trim(), &added));
        splices
    }

    fn replacing(&self, old: &str, value: &Value) -> Splice {
        (range(&self.text, old), self.render(value, self.indent_at(range(&self.text, old).start)))
    }

    /// Adds entries, each with what goes before it, at the end of an object or a list.
    fn adding(&self, container: &str, entries: &[(String, Value)]) -> Option<Splice> {
        let (Range { start, end }, inside) =
            (range(&self.text, container), &container[1..container.len() - 1]);
        let (outer, line_end) = (self.indent_at(start), self.line_end());
        let indent = format!("{outer}{}", self.indent_unit());
        let is_one_line = !inside.trim().is_empty() && !inside.contains('\n');
        let entry = |(label, value): &(String, Value)| match is_one_line {
            true => format!(" {label}{value}"),
            false => format!("{line_end}{indent}{label}{}", self.render(value, &indent)),
        };
        let added = entries.iter().map(entry).reduce(|all, next| all + "," + &next)?;
        let last = start + 1 + inside.trim_end().len();
        Some(match inside.trim().is_empty() {
            true => (start + 1..end - 1, format!("{added}{line_end}{outer}")),
            false => (last..last, format!(",{added}")),
        })
    }

    fn render(&self, value: &Value, indent: &str) -> String {
        let mut json = Vec::new();
        let layout = ser::PrettyFormatter::with_indent(self.indent_unit().as_bytes());
        let _ = value.serialize(&mut ser::Serializer::with_formatter(&mut json, layout));
        String::from_utf8_lossy(&json).replace('\n', &format!("{}{indent}", self.line_end()))
    }

    fn apply(&mut self, mut splices: Vec<Splice>) -> Result<()> {
        splices.sort_by_key(|(range, _)| range.start);
        let (mut text, mut kept_from) = (String::with_capacity(self.text.len()), 0);
        for (range, new) in splices {
            text.extend([&self.text[kept_from..range.start], &new]);
            kept_from = range.end;
        }
        *self = Self::parse(text + &self.text[kept_from..])?;
        Ok(())
    }

    fn indent_at(&self, offset: usize) -> &str {
        let line = &self.text[self.text[..offset].rfind('\n').map_or(0, |end| end + 1)..];
        &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
    }

    fn indent_unit(&self) -> &str {
        let first_key = self.text.find('"').map(|at| self.indent_at(at));
        first_key.filter(|indent| !indent.is_empty()).unwrap_or("  ")
    }

    fn line_end(&self) -> &'static str {
        if self.text.split('\n').next().is_some_and(|line| line.ends_with('\r')) {
            "\r\n"
        } else {
            "\n"
        }
    }
}

/// Where `part`, a slice of `text`, lies in it.
fn range(text: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - text.as_ptr().addr();
    start..start + part.len()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn edited(text: &str) -> String {
        let mut document = Document::parse(text.into()).unwrap();
        for _ in 0..2 {
            document.set("at", json!("now")).unwrap();
            document.amend("evals", |_| vec![("n", json!(3)), ("m", json!(4))]).unwrap();
            document.upsert("scores", &["id"], vec![json!({ "id": "b" })]).unwrap();
        }
        document.text
    }

    #[test]
    fn an_edit_changes_no_other_byte_and_is_safe_to_repeat() {
        let before = "{\n\t\"z\": 1.50, \"big\": 123456789012345678901234567890, \"at\": 0,\n\
                      \t\"evals\": [ {\"w\": 1e-1, \"n\": 0, \"é\": \"\\u00e9\"}, 7 ],\n\
                      \t\"scores\": [\n\t\t{\"id\": \"a\"}\n\t]\n}";
        let after = before
            .replace("\"at\": 0", "\"at\": \"now\"")
            .replace("\"n\": 0", "\"n\": 3")
            .replace("u00e9\"", "u00e9\", \"m\": 4")
            .replace("\"a\"}", "\"a\"},\n\t\t{\n\t\t\t\"id\": \"b\"\n\t\t}");
        assert_eq!(edited(before), after);
        assert_eq!(edited(&before.replace('\n', "\r\n")), after.replace('\n', "\r\n"));
    }

    #[test]
    fn what_is_missing_null_or_empty_is_filled_in() {
        let expected = json!({ "at": "now", "scores": [{ "id": "b" }] });
        assert_eq!(edited("{}\n"), format!("{expected:#}\n"));
        for text in [r#" {"scores":null} "#, r#"{"scores":[ ],"at":[]}"#] {
            assert_eq!(serde_json::from_str::<Value>(&edited(text)).unwrap(), expected);
        }
    }
}
