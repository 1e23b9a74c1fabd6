//! Reads the fields of a protobuf message by their numbers, with no schema. A message that is cut off ends there.

use bytes::Bytes;
use prost::encoding::{DecodeContext, WireType, decode_key, decode_varint, skip_field};

/// One field of a message.
pub struct WireField {
    /// Its number in the schema.
    pub number: u32,
    /// Its bytes. They are empty unless it is a string, bytes or a message.
    pub content: Bytes,
    /// The field with its key, as it was sent.
    pub raw: Bytes,
}

/// Each field of the message, in order.
pub fn fields(message: &Bytes) -> impl Iterator<Item = WireField> + use<> {
    let mut rest = message.clone();
    std::iter::from_fn(move || {
        let start = rest.clone();
        let (number, wire_type) = decode_key(&mut rest).ok()?;
        let mut content = rest.clone();
        skip_field(wire_type, number, &mut rest, DecodeContext::default()).ok()?;
        let length = if wire_type == WireType::LengthDelimited { decode_varint(&mut content).ok()? } else { 0 };
        content.truncate(length as usize);
        Some(WireField { number, content, raw: start.slice(..start.len() - rest.len()) })
    })
}

/// The content of the first field with this number. It is empty if the message lacks that.
pub fn field(message: &Bytes, number: u32) -> Bytes {
    fields(message).find(|field| field.number == number).map(|field| field.content).unwrap_or_default()
}

/// The same, as text.
pub fn text(message: &Bytes, number: u32) -> String {
    String::from_utf8_lossy(&field(message, number)).into_owned()
}

/// The content of each field with this number.
pub fn repeated(message: &Bytes, number: u32) -> impl Iterator<Item = Bytes> + use<> {
    fields(message).filter(move |field| field.number == number).map(|field| field.content)
}

/// A number, an enum or a bool. Zero if the message lacks it.
pub fn number(message: &Bytes, number: u32) -> u64 {
    let Some(WireField { mut raw, .. }) = fields(message).find(|field| field.number == number) else { return 0 };
    match decode_key(&mut raw) {
        Ok((_, WireType::Varint)) => decode_varint(&mut raw).unwrap_or_default(),
        _ => 0,
    }
}
