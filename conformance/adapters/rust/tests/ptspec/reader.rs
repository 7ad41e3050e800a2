//! The one file to edit: it calls your reader. The adapter and the test both use it.

use serde_json::{json, Value};
use sha2::{Digest, Sha256};
use std::path::Path;

/// A row for each tensor in the file, or why your reader refuses it.
pub fn read(file: &Path) -> Result<Vec<Value>, String> {
    let tensors = tiny_reader::load(file).map_err(|error| error.to_string())?;
    Ok(tensors.iter().map(|t| row(&t.name, t.dtype, &t.shape, &t.bytes)).collect())
}

/// `name` is the keys and indices that lead to the tensor, joined with dots. `dtype` is torch's
/// name, such as "float32". `bytes` are the values, row-major and little-endian.
fn row(name: &str, dtype: &str, shape: &[usize], bytes: &[u8]) -> Value {
    let sha256 = format!("{:x}", Sha256::digest(bytes));
    let mut row = json!({"name": name, "dtype": dtype, "shape": shape, "sha256": sha256});
    // With the bytes themselves, ptspec can name the first wrong element.
    if bytes.len() <= 2048 {
        row["hex"] = bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>().into();
    }
    row
}
