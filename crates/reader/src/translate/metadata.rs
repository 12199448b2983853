//! The few kinds of metadata that change the code or reach the runtime. No other node is ever looked into.

use super::{Emitted, Translator, likelihood, scopes};
use crate::Result;
use wavelift_ir::{
    AccessFlags, AddressSpace, ArgumentDescription, Attributes, Exit, Flags, FunctionId, Kind, Module, Op, Origin,
    PalMetadata, Type, Unroll,
};

/// Whatever lets a reader find a node again.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Node(pub u32);

pub enum Item {
    String(String),
    /// A string that is not UTF-8.
    Bytes(Vec<u8>),
    /// A constant, and its bits if it is a plain scalar.
    Constant(Type, u128),
    Node(Node),
    Other,
}

impl Item {
    pub fn string(bytes: Vec<u8>) -> Self {
        String::from_utf8(bytes).map_or_else(|fault| Self::Bytes(fault.into_bytes()), Self::String)
    }
}

pub trait Nodes {
    fn translator(&mut self) -> &mut Translator;

    /// The module that the nodes describe.
    fn module(&mut self) -> &mut Module {
        &mut self.translator().module
    }

    /// What a tuple holds. Any other node is empty.
    fn items(&mut self, node: Node) -> Result<Vec<Item>>;

    /// Where an error about the node is to point.
    fn origin(&mut self, _: Node) -> Origin {
        self.translator().origin
    }

    fn numbers(&mut self, node: Node) -> Result<Vec<u32>> {
        let number = |item| if let Item::Constant(_, bits) = item { Some(bits as u32) } else { None };
        Ok(self.items(node)?.into_iter().filter_map(number).collect())
    }

    fn strings(&mut self, node: Node) -> Result<Vec<String>> {
        let string = |item| match item {
            Item::String(string) => Some(string),
            Item::Bytes(bytes) => Some(crate::lossy(&bytes)),
            _ => None,
        };
        Ok(self.items(node)?.into_iter().filter_map(string).collect())
    }

    fn children(&mut self, node: Node) -> Result<Vec<Node>> {
        let child = |item| if let Item::Node(child) = item { Some(child) } else { None };
        Ok(self.items(node)?.into_iter().filter_map(child).collect())
    }
}

/// What a node that is attached to an instruction does to it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Attachment {
    Access(AccessFlags),
    Accuracy(Flags),
    /// `!noalias.addrspace`, which becomes `Access` once its node is read.
    ExcludedSpaces,
    /// The address space that a fence orders.
    Fenced(AddressSpace),
    Loop(Unroll),
    /// `!prof`, as a bit for each edge.
    Unlikely(u64),
    /// `!alias.scope` and `!noalias`, as bits that have a meaning in the current body alone.
    MemberOf(u32),
    ApartFrom(u32),
}

impl Attachment {
    /// The attachment of this kind, before its node is read.
    pub fn of_kind(kind: &[u8]) -> Option<Self> {
        Some(match kind {
            b"invariant.load" => Self::Access(AccessFlags::INVARIANT),
            b"alias.scope" => Self::MemberOf(0),
            b"noalias" => Self::ApartFrom(0),
            b"nontemporal" => Self::Access(AccessFlags::NONTEMPORAL),
            b"amdgpu.no.fine.grained.memory" => Self::Access(AccessFlags::NO_FINE_GRAINED_MEMORY),
            b"amdgpu.no.remote.memory" => Self::Access(AccessFlags::NO_REMOTE_MEMORY),
            b"amdgpu.ignore.denormal.mode" => Self::Access(AccessFlags::IGNORE_DENORMAL_MODE),
            b"noalias.addrspace" => Self::ExcludedSpaces,
            b"fpmath" => Self::Accuracy(Flags::empty()),
            b"llvm.loop" => Self::Loop(Unroll::IfWorthwhile),
            b"prof" => Self::Unlikely(0),
            b"mmra" => Self::Fenced(AddressSpace::Flat),
            _ => return None,
        })
    }

    pub fn with_node(self, node: Node, nodes: &mut impl Nodes) -> Result<Self> {
        Ok(match self {
            Self::Access(_) => self,
            Self::MemberOf(_) => Self::MemberOf(scopes::bits(nodes, node)?),
            Self::ApartFrom(_) => Self::ApartFrom(scopes::bits(nodes, node)? & !scopes::FURTHER),
            Self::Unlikely(_) if nodes.strings(node)?.first().is_none_or(|kind| kind != "branch_weights") => self,
            Self::Unlikely(_) => Self::Unlikely(likelihood::unlikely_edges(&nodes.numbers(node)?)),
            Self::Accuracy(_) => {
                let ulps = match nodes.items(node)?[..] {
                    [Item::Constant(Type::F32, bits)] => f32::from_bits(bits as u32),
                    _ => 0.0,
                };
                let steps = [(1.0, Flags::ULP_1), (2.0, Flags::ULP_2), (2.5, Flags::ULP_2_5)];
                Self::Accuracy(steps.into_iter().filter(|&(least, _)| ulps >= least).map(|(_, flag)| flag).collect())
            }
            Self::ExcludedSpaces => {
                let private = AddressSpace::Private as u32;
                let excluded =
                    nodes.numbers(node)?.chunks_exact(2).any(|range| (range[0]..range[1]).contains(&private));
                Self::Access(if excluded { AccessFlags::NOT_PRIVATE } else { AccessFlags::empty() })
            }
            Self::Loop(mut wish) => {
                for property in nodes.children(node)?.into_iter().filter(|&child| child != node) {
                    wish = match &nodes.items(property)?[..] {
                        [Item::String(name), rest @ ..] => match (name.strip_prefix("llvm.loop.unroll."), rest) {
                            (Some("disable"), _) | (Some("count"), [Item::Constant(_, 1)]) => Unroll::Never,
                            (Some("enable" | "full"), _) => Unroll::Fully,
                            (Some("count"), &[Item::Constant(_, count)]) => {
                                Unroll::By(count.try_into().unwrap_or(u16::MAX))
                            }
                            _ => wish,
                        },
                        _ => wish,
                    };
                }
                Self::Loop(wish)
            }
            Self::Fenced(_) => {
                let mut spaces = Vec::new();
                for tag in nodes.children(node)?.into_iter().chain([node]) {
                    if let [prefix, space] = &nodes.strings(tag)?[..]
                        && matches!(prefix.as_str(), "amdgpu-synchronize-as" | "amdgpu-as")
                    {
                        spaces.push(space.clone());
                    }
                }
                Self::Fenced(match &spaces[..] {
                    [only] if only == "local" => AddressSpace::Local,
                    [only] if only == "global" => AddressSpace::Global,
                    _ => AddressSpace::Flat,
                })
            }
        })
    }
}

impl Translator {
    pub fn attach(&mut self, emitted: Emitted, attachment: Attachment) {
        if let Attachment::Loop(wish) = attachment {
            // The header is the target that stands no later than this block.
            let end = |block| &self.body.blocks[block].terminator;
            let is_earlier =
                |&target: &_| end(target).exit != Exit::Unreachable && end(target).origin <= end(emitted.block).origin;
            let header = self.body.successors(emitted.block).find(is_earlier);
            header.into_iter().for_each(|header| self.body.blocks[header].unroll = wish);
        } else if let Attachment::Unlikely(edges) = attachment
            && emitted.start == emitted.end
        {
            self.mark_unlikely(emitted.block, edges);
        }
        for at in emitted.start..emitted.end {
            let value = self.body.blocks[emitted.block].insts[at as usize];
            let inst = &mut self.body[value];
            match (attachment, &mut inst.op) {
                (Attachment::Accuracy(flags), _) => inst.flags |= flags,
                (Attachment::MemberOf(bits), Op::Load(_) | Op::Store(_) | Op::Native(_)) => {
                    self.change_scopes(value, |scopes| scopes.member_of = bits);
                }
                (Attachment::ApartFrom(bits), Op::Load(_) | Op::Store(_) | Op::Native(_)) => {
                    self.change_scopes(value, |scopes| scopes.apart_from = bits);
                }
                (Attachment::Fenced(space), Op::Fence(access)) => access.space = space,
                (Attachment::Access(flags), Op::Load(access)) if access.is_simple() => access.flags |= flags,
                (
                    Attachment::Access(flags),
                    Op::Load(access) | Op::Store(access) | Op::Atomic(_, access) | Op::CompareSwap(access),
                ) => {
                    access.flags |= flags - AccessFlags::INVARIANT;
                }
                _ => {}
            }
        }
    }
}

/// Applies a node that is attached to a function.
pub fn describe_function(
    nodes: &mut impl Nodes,
    function: FunctionId,
    attributes: &mut Attributes,
    kind: &[u8],
    node: Node,
) -> Result<()> {
    let function = &nodes.module().functions[function];
    let (origin, is_kernel, parameter_count) =
        (function.origin, function.is_kernel(), function.signature.parameters.len());
    let description = &mut attributes.description;
    let field: fn(&mut ArgumentDescription) -> &mut String = match kind {
        b"reqd_work_group_size" => {
            let size: Option<[u32; 3]> = nodes.numbers(node)?.try_into().ok();
            attributes.required_workgroup_size = size.filter(|size| !size.contains(&0));
            return Ok(());
        }
        _ if !is_kernel => return Ok(()),
        b"llvm.amdgcn.lds.kernel.id" => {
            attributes.lds_kernel_id = nodes.numbers(node)?.first().copied().unwrap_or(0);
            return Ok(());
        }
        b"associated" => return crate::fail(origin, "a kernel with an `!associated` handle is not supported"),
        b"work_group_size_hint" => {
            description.workgroup_size_hint = nodes.numbers(node)?.try_into().ok();
            return Ok(());
        }
        b"vec_type_hint" => {
            if let [Item::Constant(ty, _), Item::Constant(_, signed)] = nodes.items(node)?[..] {
                description.vector_type_hint = Some(opencl_name(ty, signed != 0));
            }
            return Ok(());
        }
        b"kernel_arg_name" => |argument| &mut argument.name,
        b"kernel_arg_type" => |argument| &mut argument.type_name,
        b"kernel_arg_base_type" => |argument| &mut argument.base_type_name,
        b"kernel_arg_access_qual" => |argument| &mut argument.access,
        b"kernel_arg_type_qual" => |argument| &mut argument.qualifiers,
        _ => return Ok(()),
    };
    description.arguments.resize_with(parameter_count, Default::default);
    description.arguments.iter_mut().zip(nodes.strings(node)?).for_each(|(argument, text)| *field(argument) = text);
    Ok(())
}

/// The address that the node of an `!absolute_symbol` gives, if its range has just one.
pub fn absolute_address(nodes: &mut impl Nodes, node: Node) -> Result<Option<u32>> {
    Ok(match nodes.items(node)?[..] {
        [Item::Constant(_, first), Item::Constant(_, end)] if first.wrapping_add(1) == end => first.try_into().ok(),
        _ => None,
    })
}

fn opencl_name(ty: Type, signed: bool) -> String {
    let element = match (ty.kind(), ty.element_bits()) {
        (Kind::Int, 8) => "char",
        (Kind::Int, 16) => "short",
        (Kind::Int, 32) => "int",
        (Kind::Int, 64) => "long",
        (Kind::Half, _) => "half",
        (Kind::Float, _) => "float",
        (Kind::Double, _) => "double",
        _ => return "unknown".into(),
    };
    let lanes = if ty.is_vector() { ty.lanes().to_string() } else { String::new() };
    format!("{}{element}{lanes}", if ty.is_int() && !signed { "u" } else { "" })
}

/// Applies the module's list of nodes called `name`.
pub fn describe_module(nodes: &mut impl Nodes, name: &[u8], list: &[Node]) -> Result<()> {
    match name {
        b"llvm.module.flags" => {
            for &flag in list {
                let flag = nodes.items(flag)?;
                nodes.translator().note_flag(&flag);
                if let [_, Item::String(key), Item::Constant(_, version)] = &flag[..]
                    && matches!(key.as_str(), "amdhsa_code_object_version" | "amdgpu_code_object_version")
                {
                    let version = u32::try_from(*version / 100).unwrap_or(u32::MAX);
                    nodes.module().code_object_version = Some(version);
                }
            }
        }
        b"opencl.ocl.version" => {
            if let Some(&first) = list.first() {
                nodes.module().opencl_version = nodes.numbers(first)?.try_into().ok();
            }
        }
        b"amdgpu.pal.metadata.msgpack" if let Some(&first) = list.first() => {
            let packed = match nodes.items(first)?.into_iter().next() {
                Some(Item::Bytes(bytes)) => bytes,
                Some(Item::String(text)) => text.into_bytes(),
                _ => return Ok(()),
            };
            nodes.module().pal_metadata = Some((nodes.origin(first), PalMetadata::MessagePack(packed)));
        }
        // The newer form wins.
        b"amdgpu.pal.metadata" if let Some(&first) = list.first() => {
            let pairs = (nodes.origin(first), PalMetadata::Pairs(nodes.numbers(first)?));
            nodes.module().pal_metadata.get_or_insert(pairs);
        }
        b"llvm.printf.fmts" => {
            for &format in list {
                let first = nodes.strings(format)?.into_iter().next();
                nodes.module().printf_formats.extend(first);
            }
        }
        _ => {}
    }
    Ok(())
}
