//! The one answer to "may these two accesses meet?".
//!
//! Every instruction that touches or orders memory has a [`Descriptor`], which selection hands on to the machine
//! instruction. Part of it is read off the instruction. The rest, its [`Aliasing`], is known only from the source's
//! metadata or while addresses are still pointers, so it is kept with the instruction from there on.

mod clobbers;
mod objects;
mod one_path;

pub use clobbers::analyse;
pub use objects::{Objects, PointsTo};

use crate::native::{BufferAction, Reach, Role};
use crate::{Access, AccessFlags, AddressSpace, Body, Effects, Native, Op, Value};
use wavelift_isa::Category;

/// `!alias.scope` and `!noalias`, with a bit for each scope of the function. They compare accesses of one trip round a
/// loop, and say nothing about different trips.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Scopes {
    pub member_of: u32,
    pub apart_from: u32,
}

impl Scopes {
    fn excludes(self, other: Self) -> bool {
        other.member_of != 0 && other.member_of & !self.apart_from == 0
    }
}

/// When the bytes that a load reads can change.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stability {
    #[default]
    Changing,
    /// No wave can have written them between the launch and this load. So the load may move up, and a cache that
    /// stores do not reach may serve it. It may not move down: they can be written later.
    Unclobbered,
    /// Nothing writes them while the dispatch runs.
    Invariant,
}

/// What is known about an access beyond its operands. By default that is nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Aliasing {
    pub objects: Objects,
    pub scopes: Scopes,
    pub stability: Stability,
}

impl Aliasing {
    /// What holds for one access that takes the place of both.
    pub fn merged(self, other: Self) -> Self {
        let (own, others) = (self.scopes, other.scopes);
        let member_of = if own.member_of == 0 || others.member_of == 0 { 0 } else { own.member_of | others.member_of };
        Self {
            objects: self.objects | other.objects,
            scopes: Scopes { member_of, apart_from: own.apart_from & others.apart_from },
            stability: self.stability.min(other.stability),
        }
    }
}

/// The bytes of an access.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extent {
    /// `None` if the address is a constant.
    pub base: Option<Value>,
    pub offset: i64,
    pub bytes: u32,
}

impl Extent {
    pub fn end(self) -> i64 {
        self.offset + i64::from(self.bytes)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Read,
    Write,
    /// It keeps its order with every access to memory that can change: a volatile or atomic access, a fence, a barrier,
    /// a call, or anything else with an effect that is not spelled out.
    Order,
}

/// How two accesses lie to each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    Apart,
    /// Their extents count from one base, and so can be compared.
    SameBase(Extent, Extent),
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Descriptor {
    pub action: Action,
    pub space: AddressSpace,
    pub extent: Option<Extent>,
    pub aliasing: Aliasing,
}

impl Descriptor {
    /// An access that may go to any place in `space`.
    pub fn anywhere(action: Action, space: AddressSpace) -> Self {
        let is_constant = action == Action::Read && space.is_read_only();
        let stability = if is_constant { Stability::Invariant } else { Stability::Changing };
        Self { action, space, extent: None, aliasing: Aliasing { stability, ..Aliasing::default() } }
    }

    /// `None` if `value` has nothing to do with memory.
    #[inline(always)]
    pub fn of(body: &Body, value: Value) -> Option<Self> {
        if body[value].op.is_arithmetic() { None } else { Self::of_effect(body, value) }
    }

    fn of_effect(body: &Body, value: Value) -> Option<Self> {
        let op = body[value].op;
        let (action, space, extent) = match op {
            Op::Load(access) | Op::Store(access) if access.is_simple() => {
                let action = if matches!(op, Op::Load(_)) { Action::Read } else { Action::Write };
                (action, access.space, Some(extent(body, value, access)))
            }
            _ if op.is_pure() => return None,
            Op::Native(native) if let Some((action, space)) = native_access(native) => (action, space, None),
            _ if op.effects() == Effects::Writes => return Some(Self::anywhere(Action::Order, AddressSpace::Flat)),
            _ => return None,
        };
        let aliasing = Aliasing { stability: body.stability(value), ..body.aliasing(value) };
        Some(Self { action, space, extent, aliasing })
    }

    /// For comparing it with accesses whose scopes may be those of another trip, or of another member of its group.
    pub fn without_scopes(mut self) -> Self {
        self.aliasing.scopes = Scopes::default();
        self
    }

    #[inline]
    pub fn relation(&self, other: &Self) -> Relation {
        let (own, others) = (self.aliasing, other.aliasing);
        let is_apart = !self.space.overlaps(other.space)
            || !own.objects.intersects(others.objects)
            || own.scopes.excludes(others.scopes)
            || others.scopes.excludes(own.scopes);
        match (self.extent, other.extent) {
            _ if is_apart => Relation::Apart,
            (Some(one), Some(two)) if one.base == two.base && self.space == other.space => Relation::SameBase(one, two),
            _ => Relation::Unknown,
        }
    }

    /// Whether `later`, which follows this access, must stay after it.
    #[inline]
    pub fn must_precede(&self, later: &Self) -> bool {
        match (self.action, later.action) {
            _ if self.aliasing.stability == Stability::Invariant => false,
            _ if later.aliasing.stability >= Stability::Unclobbered => false,
            (Action::Order, _) | (_, Action::Order) => true,
            (Action::Read, Action::Read) => false,
            _ => match self.relation(later) {
                Relation::Apart => false,
                Relation::SameBase(one, two) => one.offset < two.end() && two.offset < one.end(),
                Relation::Unknown => true,
            },
        }
    }
}

impl Body {
    /// That of the bytes that `value` loads.
    #[inline]
    pub fn stability(&self, value: Value) -> Stability {
        let is_invariant = match self[value].op {
            Op::Load(it) => it.is_simple() && (it.space.is_read_only() || it.flags.contains(AccessFlags::INVARIANT)),
            Op::Native(Native::Buffer(buffer)) => buffer.action == BufferAction::ScalarLoad,
            _ => false,
        };
        if is_invariant { Stability::Invariant } else { self.aliasing(value).stability }
    }
}

fn extent(body: &Body, value: Value, access: Access) -> Extent {
    let (base, offset) = body.base_and_offset(body.operands(value)[0]);
    let bytes = match body.bytes_moved(value, access) {
        // An aggregate's size is not at hand.
        0 => u32::MAX,
        bytes if access.spacing() > 1 => bytes / 2 * (access.spacing() as u32 + 1),
        bytes => bytes,
    };
    Extent { base, offset, bytes }
}

/// What an intrinsic does to memory, if that is a plain read or write.
fn native_access(native: Native) -> Option<(Action, AddressSpace)> {
    let (access, space) = match native {
        Native::Buffer(buffer) if buffer.is_volatile => return None,
        Native::Buffer(buffer) if buffer.action == BufferAction::Store => {
            return Some((Action::Write, AddressSpace::Global));
        }
        Native::Buffer(_) => (wavelift_isa::Access::Load, AddressSpace::Global),
        Native::Image(image) if image.is_volatile => return None,
        Native::Row(_) if native.reach() != Reach::AsInstruction => return None,
        _ => {
            let info = native.operations().first()?.info();
            let is_lds = matches!(info.category, Category::Lds | Category::LdsDirect);
            (info.access?, if is_lds { AddressSpace::Local } else { AddressSpace::Global })
        }
    };
    match access {
        wavelift_isa::Access::Load if native.effects() == Effects::Reads => Some((Action::Read, space)),
        wavelift_isa::Access::Store => Some((Action::Write, space)),
        _ => None,
    }
}

/// The operand that tells which objects an access can reach.
fn pointer_of(body: &Body, value: Value) -> Option<Value> {
    let at = match body[value].op {
        Op::Native(Native::Image(_)) => return None,
        Op::Native(native) => native.roles().iter().position(|role| matches!(role, Role::Resource | Role::Address))?,
        op => op.access().map(|_| 0)?,
    };
    Some(body.operands(value)[at])
}
