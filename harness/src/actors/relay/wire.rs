//! The plugin protocol's messages, left as bytes so that fields which the relay does not know pass unchanged.
//! Names and field numbers are those of `tfplugin5.proto` and `tfplugin6.proto`.

use bytes::{Buf, BufMut, Bytes};
use prost::encoding::{DecodeContext, WireType, decode_key, decode_varint, encode_key, encode_varint, skip_field};
use tonic::Status;
use tonic::codec::{Codec, DecodeBuf, Decoder, EncodeBuf, Encoder};

/// The tool's own limit.
pub(super) const MAX_MESSAGE_BYTES: usize = 256 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Protocol {
    Five,
    Six,
}

impl Protocol {
    pub(super) fn number(self) -> u8 {
        if self == Self::Five { 5 } else { 6 }
    }

    pub(super) fn schema_path(self) -> &'static str {
        if self == Self::Five { "/tfplugin5.Provider/GetSchema" } else { "/tfplugin6.Provider/GetProviderSchema" }
    }
}

/// The calls that the relay does more with than pass them on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Method {
    Schema,
    Configure,
    Plan,
    ValidateData,
    Apply,
    ReadData,
    OpenEphemeral,
    /// Of the plugin system itself, such as the stream of a provider's output or the call that ends it.
    Plumbing,
    Other,
}

impl Method {
    pub(super) fn of(path: &str) -> Self {
        match path.rsplit('/').next().unwrap_or_default() {
            _ if !path.starts_with("/tfplugin") => Self::Plumbing,
            "GetSchema" | "GetProviderSchema" => Self::Schema,
            "Configure" | "ConfigureProvider" => Self::Configure,
            "PlanResourceChange" => Self::Plan,
            "ValidateDataSourceConfig" | "ValidateDataResourceConfig" => Self::ValidateData,
            "ApplyResourceChange" => Self::Apply,
            "ReadDataSource" => Self::ReadData,
            "OpenEphemeralResource" => Self::OpenEphemeral,
            _ => Self::Other,
        }
    }
}

/// One field of a message.
pub(super) struct Field {
    pub(super) number: u32,
    /// Empty unless it is a string, bytes or a message.
    pub(super) content: Bytes,
    /// With its key, as it was sent.
    pub(super) raw: Bytes,
}

pub(super) fn fields(message: &Bytes) -> impl Iterator<Item = Field> + use<> {
    let mut rest = message.clone();
    std::iter::from_fn(move || {
        let start = rest.clone();
        let (number, wire_type) = decode_key(&mut rest).ok()?;
        let mut content = rest.clone();
        skip_field(wire_type, number, &mut rest, DecodeContext::default()).ok()?;
        let length = if wire_type == WireType::LengthDelimited { decode_varint(&mut content).ok()? } else { 0 };
        content.truncate(length as usize);
        Some(Field { number, content, raw: start.slice(..start.len() - rest.len()) })
    })
}

/// Empty if the message lacks it.
pub(super) fn field(message: &Bytes, number: u32) -> Bytes {
    fields(message).find(|field| field.number == number).map(|field| field.content).unwrap_or_default()
}

pub(super) fn text(message: &Bytes, number: u32) -> String {
    String::from_utf8_lossy(&field(message, number)).into_owned()
}

/// The message with one field set.
pub(super) fn with_field(message: &Bytes, number: u32, content: &[u8]) -> Bytes {
    let mut edited: Vec<u8> =
        fields(message).filter(|field| field.number != number).flat_map(|field| field.raw).collect();
    encode_key(number, WireType::LengthDelimited, &mut edited);
    encode_varint(content.len() as u64, &mut edited);
    edited.extend(content);
    edited.into()
}

/// Neither decodes nor encodes.
pub(super) struct Raw;

impl Codec for Raw {
    type Encode = Bytes;
    type Decode = Bytes;
    type Encoder = Self;
    type Decoder = Self;

    fn encoder(&mut self) -> Self {
        Self
    }

    fn decoder(&mut self) -> Self {
        Self
    }
}

impl Encoder for Raw {
    type Item = Bytes;
    type Error = Status;

    fn encode(&mut self, message: Bytes, buffer: &mut EncodeBuf<'_>) -> Result<(), Status> {
        buffer.put(message);
        Ok(())
    }
}

impl Decoder for Raw {
    type Item = Bytes;
    type Error = Status;

    fn decode(&mut self, buffer: &mut DecodeBuf<'_>) -> Result<Option<Bytes>, Status> {
        Ok(Some(buffer.copy_to_bytes(buffer.remaining())))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edit_keeps_the_fields_that_it_does_not_know() {
        let message = Bytes::from_static(b"\x0a\x02id\x10\x96\x01\xfa\x07\x01x");
        let edited = with_field(&message, 1, b"other");
        assert_eq!(&edited[..], b"\x10\x96\x01\xfa\x07\x01x\x0a\x05other");
        assert_eq!((text(&edited, 1), text(&edited, 127), text(&edited, 9)), ("other".into(), "x".into(), "".into()));
        assert_eq!(fields(&message.slice(..3)).count(), 0);
    }
}
