//! The linker: relocatable objects in, one loadable file out, laid out as `ld.lld -shared` does it.
//!
//! Where that linker would refuse a relative reference to a symbol that another code object might replace, this one
//! binds it to the definition at hand. Mergeable strings are joined, not merged. And this one looks at the calls
//! between the objects: see [`calls`].

mod calls;
mod dynamic;
mod layout;
mod merge;
mod relocate;

use crate::error::Result;
use crate::{Abi, Object};

/// Links `inputs`, each with the name by which messages call it.
pub fn link(mut inputs: Vec<(&str, Object)>) -> Result<Vec<u8>> {
    let sources: Vec<_> = inputs.iter_mut().map(|(name, object)| calls::Source::take(name, object)).collect();
    let (mut object, parts) = merge::merge(inputs)?;
    calls::settle(&mut object, parts, &sources)?;
    merge::add_metadata_note(&mut object);
    let got = relocate::build_got(&mut object);
    let load_time = relocate::take_load_time_relocations(&mut object)?;
    let tables = dynamic::Tables::new(&object, load_time);
    let layout = layout::Layout::new(&mut object, &tables)?;
    relocate::apply(&mut object, &got)?;
    Ok(layout.write(&object, &tables))
}

/// A graphics driver's loader starts here, which leaves the page before it to the driver.
const FIRST_ADDRESS: u64 = 0x1000;

impl Object {
    /// The object with an address for each section, and no relocations but those that depend on where it is loaded.
    pub fn into_loadable(self) -> Result<Object> {
        match self.abi {
            _ if self.linked => Ok(self),
            Abi::Mesa | Abi::Pal => self.lay_out_in_place(),
            Abi::Hsa(_) | Abi::None => Ok(Object { target: self.target, ..Object::read(&self.link()?)? }),
        }
    }

    /// These drivers load a relocatable file as it is, and write addresses even into its code.
    fn lay_out_in_place(mut self) -> Result<Object> {
        let (got, mut end) = (relocate::build_got(&mut self), FIRST_ADDRESS);
        let mut absolute = Vec::new();
        for (index, section) in self.sections.iter_mut().enumerate().filter(|(_, section)| section.is_allocated()) {
            section.address = end.next_multiple_of(section.alignment.max(1));
            end = section.address + section.size();
            absolute.push((index, section.relocations.extract_if(.., |it| it.kind.is_absolute()).collect()));
        }
        relocate::take_load_time_relocations(&mut self)?;
        relocate::apply(&mut self, &got)?;
        absolute.into_iter().for_each(|(index, relocations)| self.sections[index].relocations = relocations);
        Ok(Object { linked: true, ..self })
    }

    /// Links this object alone into a loadable file.
    pub fn link(self) -> Result<Vec<u8>> {
        link(vec![("the object", self)])
    }
}
