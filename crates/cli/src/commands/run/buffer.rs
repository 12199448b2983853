//! Buffers in files: NumPy arrays by their ending, and otherwise raw bytes.

use std::io;
use std::path::Path;

use npyz::{DType, Endianness, NpyHeader, Order, WriteOptions, WriterBuilder};
use wavelift::{Diagnostic, Result};

use super::scalar::Type;
use crate::files::{Input, Output};

pub struct Buffer {
    pub bytes: Vec<u8>,
    /// What a `.npy` file would say of the bytes.
    element: DType,
    shape: Vec<u64>,
}

/// A file for a buffer to be written to.
pub struct BufferFile<'a> {
    pub output: Output<'a>,
    pub path: &'a Path,
    is_numpy: bool,
}

impl<'a> BufferFile<'a> {
    pub fn new(path: &'a Path) -> Result<Self> {
        Ok(BufferFile { is_numpy: is_numpy(path)?, output: Output::new(path)?, path })
    }
}

fn is_numpy(path: &Path) -> Result<bool> {
    let ends_in = |ending| path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(ending));
    if ends_in("npz") {
        let message = "an .npz is an archive of arrays, and a buffer is one; use a .npy file, as `numpy.save` writes";
        return Err(Diagnostic::error(message).in_file(&path.to_string_lossy()));
    }
    Ok(ends_in("npy"))
}

impl Buffer {
    pub const MAX_BYTES: u64 = 8 << 30;

    fn flat(bytes: Vec<u8>, element: Type) -> Buffer {
        let shape = vec![(bytes.len() / element.size) as u64];
        Buffer { bytes, element: DType::Plain(element.numpy_name().parse().expect("NumPy has this type")), shape }
    }

    pub fn zeros(element: Type, count: usize) -> Result<Buffer> {
        let (mut bytes, size) = (Vec::new(), count * element.size);
        let refusal = |_| Diagnostic::error(format!("there is not enough memory for a buffer of {size} bytes"));
        bytes.try_reserve_exact(size).map_err(refusal)?;
        bytes.resize(size, 0);
        Ok(Buffer::flat(bytes, element))
    }

    pub fn read(path: &Path) -> Result<Buffer> {
        let is_numpy = is_numpy(path)?;
        let Input { name, bytes } = Input::read_unprotected(path, Buffer::MAX_BYTES)?;
        if !is_numpy {
            return Ok(Buffer::flat(bytes, Type::BYTE));
        }
        Buffer::from_numpy(&bytes).map_err(|cause| Diagnostic::error(cause).in_file(&name))
    }

    fn from_numpy(mut bytes: &[u8]) -> Result<Buffer, String> {
        let header = NpyHeader::from_reader(&mut bytes).map_err(|cause| format!("this is no NumPy array: {cause}"))?;
        let (element, shape) = (header.dtype(), header.shape().to_vec());
        if matches!(&element, DType::Plain(plain) if plain.endianness() == Endianness::Big) {
            return Err("the array is big-endian, and the GPU is little-endian".into());
        }
        if header.order() == Order::Fortran {
            return Err("the array is in Fortran order; save it through `numpy.ascontiguousarray`".into());
        }
        let size = element.num_bytes().ok_or("the array holds Python objects")?;
        if shape.iter().try_fold(size as u64, |total, &extent| total.checked_mul(extent)) != Some(bytes.len() as u64) {
            return Err(format!(
                "the array has {} bytes of data, which does not match its shape {shape:?}",
                bytes.len()
            ));
        }
        Ok(Buffer { bytes: bytes.into(), element, shape })
    }

    pub fn write(&self, BufferFile { output, path, is_numpy }: &BufferFile) -> Result<()> {
        if !is_numpy {
            return output.write(&self.bytes);
        }
        let refusal = |cause| Diagnostic::error(format!("cannot write it: {cause}")).in_file(&path.to_string_lossy());
        output.write(&self.to_numpy().map_err(refusal)?)
    }

    fn to_numpy(&self) -> io::Result<Vec<u8>> {
        let options = WriteOptions::new_header_only().dtype(self.element.clone()).shape(&self.shape);
        let mut file = options.writer(Vec::new()).write_header_only()?;
        file.extend_from_slice(&self.bytes);
        Ok(file)
    }
}
