//! One record inside a batch, and its varint encoding.

use bytes::BufMut;
use integer_encoding::VarInt;

use super::Timestamp;
use crate::protocol::Offset;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Record<'a> {
    pub offset: Offset,
    pub timestamp: Timestamp,
    pub key: Option<&'a [u8]>,
    pub value: Option<&'a [u8]>,
}

/// A record's headers as they are stored: a count, then each name and value.
#[derive(Clone, Copy, Debug)]
pub struct Headers<'a>(pub &'a [u8]);

impl<'a> Headers<'a> {
    pub const NONE: Self = Self(&[0]);

    pub fn encode(headers: &[(&str, String)]) -> Vec<u8> {
        let mut bytes = Vec::new();
        put_varint(&mut bytes, headers.len() as i64);
        for (name, value) in headers {
            put_sized(&mut bytes, Some(name.as_bytes()));
            put_sized(&mut bytes, Some(value.as_bytes()));
        }
        bytes
    }

    pub fn iter(self) -> impl Iterator<Item = (&'a [u8], Option<&'a [u8]>)> {
        let mut rest = self.0;
        let count = take_varint(&mut rest).unwrap_or(0);
        (0..count).map_while(move |_| Some((take_sized(&mut rest)??, take_sized(&mut rest)?)))
    }
}

pub(super) fn record_body_len(deltas: [i64; 2], fields: [Option<&[u8]>; 2], headers: Headers) -> usize {
    1 + deltas[0].required_space()
        + deltas[1].required_space()
        + sized_len(fields[0])
        + sized_len(fields[1])
        + headers.0.len()
}

/// `deltas` are of its timestamp and its offset.
pub(super) fn put_record(out: &mut Vec<u8>, deltas: [i64; 2], fields: [Option<&[u8]>; 2], headers: Headers) {
    put_varint(out, record_body_len(deltas, fields, headers) as i64);
    out.push(0); // attributes
    put_varint(out, deltas[0]);
    put_varint(out, deltas[1]);
    put_sized(out, fields[0]);
    put_sized(out, fields[1]);
    out.put_slice(headers.0);
}

pub(super) fn sized_len(field: Option<&[u8]>) -> usize {
    field.map_or(1, |bytes| (bytes.len() as i64).required_space() + bytes.len())
}

fn put_varint(out: &mut Vec<u8>, number: i64) {
    let mut buffer = [0; 10];
    let length = number.encode_var(&mut buffer);
    // In wasm, copying a slice is a call out of the module, which a byte or two are not worth.
    for byte in &buffer[..length] {
        out.push(*byte);
    }
}

fn put_sized(out: &mut Vec<u8>, field: Option<&[u8]>) {
    put_varint(out, field.map_or(-1, |bytes| bytes.len() as i64));
    out.put_slice(field.unwrap_or_default());
}

pub(super) fn take_varint(bytes: &mut &[u8]) -> Option<i64> {
    let (number, length) = i64::decode_var(bytes)?;
    *bytes = &bytes[length..];
    Some(number)
}

/// A length and that many bytes. The inner `None` is Kafka's null.
pub(super) fn take_sized<'a>(bytes: &mut &'a [u8]) -> Option<Option<&'a [u8]>> {
    match usize::try_from(take_varint(bytes)?) {
        Ok(length) => bytes.split_off(..length).map(Some),
        Err(_) => Some(None),
    }
}
