//! JSON objects wherever they stand: alone, nested, fenced or amid prose.

use serde_json::{Deserializer, Value};

/// The objects in `text` that have `key`, in order.
pub fn with_key(text: &str, key: &str) -> Vec<Value> {
    let (mut found, mut rest) = (Vec::new(), text);
    while let Some(brace) = rest.find('{') {
        let mut values = Deserializer::from_str(&rest[brace..]).into_iter::<Value>();
        let length = match values.next() {
            Some(Ok(value)) => {
                gather(value, key, &mut found);
                values.byte_offset()
            }
            _ => 1,
        };
        rest = &rest[brace + length..];
    }
    found
}

fn gather(value: Value, key: &str, found: &mut Vec<Value>) {
    match value {
        Value::Object(_) if value.get(key).is_some() => found.push(value),
        Value::Object(fields) => fields.into_iter().for_each(|(_, it)| gather(it, key, found)),
        Value::Array(entries) => entries.into_iter().for_each(|it| gather(it, key, found)),
        _ => {}
    }
}
