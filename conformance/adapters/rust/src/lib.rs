//! A narrow reader that stands for yours: stored ZIP records, protocol 2 and the common dtypes.

mod pickle;

use pickle::{Node, Ref};
use std::{fs::File, io::Read, path::Path};

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

pub struct Tensor {
    pub name: String,
    pub dtype: &'static str,
    pub shape: Vec<usize>,
    pub bytes: Vec<u8>,
}

const DTYPES: [(&str, &str, usize); 10] = [
    ("torch HalfStorage", "float16", 2),
    ("torch FloatStorage", "float32", 4),
    ("torch DoubleStorage", "float64", 8),
    ("torch BFloat16Storage", "bfloat16", 2),
    ("torch CharStorage", "int8", 1),
    ("torch ShortStorage", "int16", 2),
    ("torch IntStorage", "int32", 4),
    ("torch LongStorage", "int64", 8),
    ("torch ByteStorage", "uint8", 1),
    ("torch BoolStorage", "bool", 1),
];

struct Archive {
    zip: zip::ZipArchive<File>,
    prefix: String,
}

impl Archive {
    fn record(&mut self, name: &str) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.zip.by_name(&format!("{}/{name}", self.prefix))?.read_to_end(&mut bytes)?;
        Ok(bytes)
    }
}

struct Walk<'a> {
    nodes: &'a [Node],
    archive: Archive,
    tensors: Vec<Tensor>,
}

impl Walk<'_> {
    fn visit(&mut self, at: Ref, path: &[String]) -> Result<()> {
        if path.len() > 64 || self.tensors.len() > 5_000 {
            return Err("the object contains itself, or is too deep".into());
        }
        let nodes = self.nodes;
        let step = |key: String| [path, &[key]].concat();
        match &nodes[at] {
            Node::Sequence(items) => {
                for (index, item) in items.iter().enumerate() {
                    self.visit(*item, &step(index.to_string()))?;
                }
            }
            Node::Dict(entries) => {
                for entry in entries.chunks(2) {
                    match &nodes[entry[0]] {
                        Node::Text(key) => self.visit(entry[1], &step(key.clone()))?,
                        Node::Int(key) => self.visit(entry[1], &step(key.to_string()))?,
                        _ => {}
                    }
                }
            }
            Node::Tensor(arguments) => self.add_tensor(path.join("."), *arguments)?,
            _ => {}
        }
        Ok(())
    }

    fn counts(&self, at: Ref) -> Result<Vec<usize>> {
        self.nodes[at].items()?.iter().map(|item| self.nodes[*item].count()).collect()
    }

    fn add_tensor(&mut self, name: String, arguments: Ref) -> Result<()> {
        let nodes = self.nodes;
        let [id, offset, shape, stride, _, _] = <[Ref; 6]>::try_from(nodes[arguments].items()?)?;
        let [_, class, key, _, _] = <[Ref; 5]>::try_from(nodes[id].items()?)?;
        let class = nodes[class].text()?;
        let &(_, dtype, width) = DTYPES.iter().find(|d| d.0 == class).ok_or("an unknown dtype")?;
        let storage = self.archive.record(&format!("data/{}", nodes[key].text()?))?;
        let (shape, stride) = (self.counts(shape)?, self.counts(stride)?);
        let count = shape.iter().fold(1usize, |count, size| count.saturating_mul(*size));
        if shape.len() != stride.len() || count > 1 << 24 {
            return Err("the shape does not fit the strides, or is too large".into());
        }
        let mut bytes = Vec::new();
        for mut index in 0..count {
            let mut place = nodes[offset].count()?;
            for (size, step) in shape.iter().zip(&stride).rev() {
                place = place.saturating_add(step.saturating_mul(index % size));
                index /= size;
            }
            bytes.extend(storage.chunks_exact(width).nth(place).ok_or("a view past its storage")?);
        }
        self.tensors.push(Tensor { name, dtype, shape, bytes });
        Ok(())
    }
}

pub fn load(file: &Path) -> Result<Vec<Tensor>> {
    let mut zip = zip::ZipArchive::new(File::open(file)?)?;
    let prefix = zip.by_index(0)?.name().split('/').next().unwrap_or_default().to_owned();
    let mut archive = Archive { zip, prefix };
    if archive.record("byteorder").map_or(false, |order| order != b"little") {
        return Err("the data is not little-endian".into());
    }
    let (nodes, root) = pickle::load(&archive.record("data.pkl")?)?;
    let mut walk = Walk { nodes: &nodes, archive, tensors: Vec::new() };
    walk.visit(root, &[])?;
    Ok(walk.tensors)
}
