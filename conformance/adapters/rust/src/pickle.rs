//! The opcodes that torch.save writes for a state_dict.

use crate::Result;
use std::collections::HashMap;

pub type Ref = usize;

pub enum Node {
    Other,
    Int(i128),
    Text(String), // Also a global, as "module name".
    Sequence(Vec<Ref>),
    Dict(Vec<Ref>), // Keys and values in turn.
    Tensor(Ref),    // The arguments that rebuild it.
}

impl Node {
    pub fn items(&self) -> Result<&[Ref]> {
        match self {
            Node::Sequence(items) => Ok(items),
            _ => Err("expected a tuple".into()),
        }
    }

    pub fn text(&self) -> Result<&str> {
        match self {
            Node::Text(text) => Ok(text),
            _ => Err("expected a string".into()),
        }
    }

    pub fn count(&self) -> Result<usize> {
        match self {
            Node::Int(number) => Ok(usize::try_from(*number)?),
            _ => Err("expected an integer".into()),
        }
    }
}

#[derive(Default)]
struct Machine<'a> {
    code: &'a [u8],
    nodes: Vec<Node>,
    stack: Vec<Ref>,
    marks: Vec<usize>,
    memo: HashMap<usize, Ref>,
}

impl<'a> Machine<'a> {
    fn take(&mut self, count: usize) -> Result<&'a [u8]> {
        let bytes = self.code.get(..count).ok_or("the pickle is truncated")?;
        self.code = &self.code[count..];
        Ok(bytes)
    }

    fn unsigned(&mut self, width: usize) -> Result<usize> {
        Ok(self.take(width)?.iter().rev().fold(0, |sum, byte| sum << 8 | usize::from(*byte)))
    }

    fn signed(&mut self, width: usize) -> Result<Node> {
        let bytes = self.take(width)?;
        let sign = if bytes.last() >= Some(&0x80) { -1 } else { 0 };
        let number = bytes.iter().rev().fold(sign, |sum, byte| sum << 8 | i128::from(*byte));
        (width <= 16).then(|| Node::Int(number)).ok_or_else(|| "an integer is too long".into())
    }

    fn line(&mut self) -> Result<&'a str> {
        let length = self.code.iter().position(|c| *c == b'\n').ok_or("a line has no end")?;
        Ok(std::str::from_utf8(&self.take(length + 1)?[..length])?)
    }

    fn top(&self) -> Result<Ref> {
        Ok(*self.stack.last().ok_or("the stack is empty")?)
    }

    /// That many items of the stack or, with no count, those above the mark.
    fn pop(&mut self, count: Option<usize>) -> Result<Vec<Ref>> {
        let start = count.map_or_else(|| self.marks.pop(), |n| self.stack.len().checked_sub(n));
        let start = start.filter(|at| *at <= self.stack.len()).ok_or("the stack is too short")?;
        Ok(self.stack.split_off(start))
    }

    fn fill(&mut self, count: Option<usize>, is_dict: bool) -> Result<()> {
        let (more, top) = (self.pop(count)?, self.top()?);
        match &mut self.nodes[top] {
            Node::Sequence(items) if !is_dict => items.extend(more),
            Node::Dict(entries) if is_dict && more.len() % 2 == 0 => entries.extend(more),
            _ => return Err("items are added to the wrong kind of container".into()),
        }
        Ok(())
    }

    fn reduce(&mut self) -> Result<()> {
        let call = self.pop(Some(2))?;
        match (self.nodes[call[0]].text()?, self.nodes[call[1]].items()?) {
            ("collections OrderedDict", []) => self.push(Node::Dict(Vec::new())),
            ("torch._utils _rebuild_tensor_v2", _) => self.push(Node::Tensor(call[1])),
            ("torch._utils _rebuild_parameter", [data, _, _]) => self.stack.push(*data),
            (name, _) => return Err(format!("cannot call {name}").into()),
        }
        Ok(())
    }

    fn push(&mut self, node: Node) {
        self.stack.push(self.nodes.len());
        self.nodes.push(node);
    }

    fn value(&mut self, opcode: u8) -> Result<Node> {
        Ok(match opcode {
            b'N' | 0x88 | 0x89 => Node::Other,
            b'G' => self.take(8).map(|_| Node::Other)?,
            b'K' => Node::Int(self.unsigned(1)? as i128),
            b'M' => Node::Int(self.unsigned(2)? as i128),
            b'J' => self.signed(4)?,
            0x8a => self.unsigned(1).and_then(|width| self.signed(width))?,
            b'X' => {
                let length = self.unsigned(4)?;
                Node::Text(std::str::from_utf8(self.take(length)?)?.into())
            }
            b'c' => Node::Text(format!("{} {}", self.line()?, self.line()?)),
            b'}' => Node::Dict(Vec::new()),
            b']' | b')' => Node::Sequence(Vec::new()),
            b't' => Node::Sequence(self.pop(None)?),
            0x85..=0x87 => Node::Sequence(self.pop(Some(usize::from(opcode - 0x84)))?),
            _ => return Err(format!("cannot run the opcode {opcode:#04x}").into()),
        })
    }
}

pub fn load(code: &[u8]) -> Result<(Vec<Node>, Ref)> {
    let mut machine = Machine { code, ..Machine::default() };
    loop {
        match machine.take(1)?[0] {
            b'.' => return machine.top().map(|root| (machine.nodes, root)),
            0x80 => drop(machine.take(1)?),
            b'(' => machine.marks.push(machine.stack.len()),
            b'Q' => {} // A storage's id stands for the storage.
            b'b' => drop(machine.pop(Some(1))?),
            b'R' => machine.reduce()?,
            b'a' => machine.fill(Some(1), false)?,
            b'e' => machine.fill(None, false)?,
            b's' => machine.fill(Some(2), true)?,
            b'u' => machine.fill(None, true)?,
            opcode @ (b'q' | b'r') => {
                let index = machine.unsigned(if opcode == b'q' { 1 } else { 4 })?;
                machine.memo.insert(index, machine.top()?);
            }
            opcode @ (b'h' | b'j') => {
                let index = machine.unsigned(if opcode == b'h' { 1 } else { 4 })?;
                machine.stack.push(*machine.memo.get(&index).ok_or("the memo has no such entry")?);
            }
            opcode => machine.value(opcode).map(|node| machine.push(node))?,
        }
    }
}
