//! Finds the id and method of a message that can't be parsed whole, so that its sender gets an answer.

use std::fmt;

use serde::de::{Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::Value;

#[derive(Clone, Debug, Default)]
pub struct Envelope {
    pub id: Option<Value>,
    pub method: Option<String>,
    pub is_response: bool,
}

impl Envelope {
    /// Reads the members that `start` holds, and those that `end`, the last bytes of a message, holds whole.
    pub fn of(start: &[u8], end: &[u8]) -> Self {
        let mut envelope = Self::default();
        envelope.read(&String::from_utf8_lossy(start));
        let end = String::from_utf8_lossy(end);
        let mut endings = end.match_indices(',').map(|(comma, _)| format!("{{{}", &end[comma + 1..]));
        if let Some(members) = endings.find(|members| serde_json::from_str::<IgnoredAny>(members).is_ok()) {
            envelope.read(&members);
        }
        envelope
    }

    fn read(&mut self, json: &str) {
        // The error is expected; what was read before it stays.
        let _ = serde_json::Deserializer::from_str(json).deserialize_map(self);
    }
}

impl<'de> Visitor<'de> for &mut Envelope {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a JSON-RPC message")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<(), A::Error> {
        while let Some(name) = members.next_key::<String>()? {
            self.is_response |= name == "result" || name == "error";
            match name.as_str() {
                "id" => self.id = Some(members.next_value::<Value>()?).filter(|id| id.is_number() || id.is_string()),
                "method" => self.method = Some(members.next_value()?),
                _ => drop(members.next_value::<IgnoredAny>()?),
            }
        }
        Ok(())
    }
}
