//! Slips in the names of fields. Unknown fields are allowed, so one would pass unnoticed.

use anyhow::{Result, bail};
use serde_json::Value;

/// Whether `typed` is most likely a slip for `name`.
pub fn is_slip_for(typed: &str, name: &str) -> bool {
    let [bare_typed, bare] = [typed, name].map(|it| it.to_lowercase().replace(['_', '-', ' '], ""));
    typed != name && strsim::damerau_levenshtein(&bare_typed, &bare) <= 1
}

/// Fails if `object` lacks one of `fields`, and has a field that is nearly it.
pub fn ensure_spelled(object: &Value, fields: &[&str]) -> Result<()> {
    let mut typed = object.as_object().into_iter().flatten().map(|(typed, _)| typed);
    let lacking = || fields.iter().filter(|&&field| object.get(field).is_none());
    match typed.find_map(|it| Some((it, lacking().find(|field| is_slip_for(it, field))?))) {
        Some((typed, field)) => bail!("its {typed:?} would be passed over; rename it {field:?}"),
        None => Ok(()),
    }
}
