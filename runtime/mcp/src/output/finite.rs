//! Finds NaN and infinity in a value. JSON has neither, and serde_json silently writes
//! them as `null`.

use serde::ser::{self, Error as _, Serialize, Serializer};
use serde_json::{Error, Result};

pub fn require_finite(value: &impl Serialize) -> Result<()> {
    value.serialize(Finite)
}

/// A serializer that writes nothing.
struct Finite;

/// Defines methods that ignore their arguments and return `$result`.
macro_rules! accept {
    ($result:expr => $output:ty: $($method:ident($($argument:ty),*))*) => {
        $(fn $method(self, $(_: $argument),*) -> Result<$output> { Ok($result) })*
    };
}

/// Defines methods that look into their last argument.
macro_rules! descend {
    ($receiver:ty: $($method:ident($($argument:ty),*))*) => {
        $(fn $method<T: Serialize + ?Sized>(self: $receiver, $(_: $argument,)* value: &T) -> Result<()> {
            value.serialize(Finite)
        })*
    };
}

macro_rules! compound {
    ($($name:ident { $($methods:tt)* })*) => {
        $(impl ser::$name for Finite {
            type Ok = ();
            type Error = Error;
            descend!(&mut Self: $($methods)*);
            accept!(() => (): end());
        })*
    };
}

impl Serializer for Finite {
    type Ok = ();
    type Error = Error;
    type SerializeSeq = Self;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeTupleVariant = Self;
    type SerializeMap = Self;
    type SerializeStruct = Self;
    type SerializeStructVariant = Self;

    fn serialize_f64(self, number: f64) -> Result<()> {
        let refusal = || Error::custom(format_args!("it holds {number}, which JSON cannot."));
        number.is_finite().then_some(()).ok_or_else(refusal)
    }

    fn serialize_f32(self, number: f32) -> Result<()> {
        self.serialize_f64(number.into())
    }

    accept!(() => ():
        serialize_i8(i8) serialize_i16(i16) serialize_i32(i32) serialize_i64(i64)
        serialize_u8(u8) serialize_u16(u16) serialize_u32(u32) serialize_u64(u64)
        serialize_i128(i128) serialize_u128(u128) serialize_bool(bool) serialize_char(char)
        serialize_str(&str) serialize_bytes(&[u8]) serialize_none() serialize_unit()
        serialize_unit_struct(&str) serialize_unit_variant(&str, u32, &str)
    );
    accept!(Finite => Self:
        serialize_seq(Option<usize>) serialize_map(Option<usize>) serialize_tuple(usize)
        serialize_struct(&str, usize) serialize_struct_variant(&str, u32, &str, usize)
        serialize_tuple_struct(&str, usize) serialize_tuple_variant(&str, u32, &str, usize)
    );
    descend!(Self:
        serialize_some() serialize_newtype_struct(&str) serialize_newtype_variant(&str, u32, &str)
    );
}

compound! {
    SerializeSeq { serialize_element() }
    SerializeTuple { serialize_element() }
    SerializeTupleStruct { serialize_field() }
    SerializeTupleVariant { serialize_field() }
    SerializeMap { serialize_key() serialize_value() }
    SerializeStruct { serialize_field(&str) }
    SerializeStructVariant { serialize_field(&str) }
}
