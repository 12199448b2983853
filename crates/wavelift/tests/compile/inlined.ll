; `store_at` was inlined into `middle` before, and `middle` and `library` are left to us.
target triple = "amdgcn-amd-amdhsa"

define internal void @library(ptr addrspace(1) %place) alwaysinline {
  store volatile i32 1, ptr addrspace(1) %place
  ret void
}

define internal void @middle(ptr addrspace(1) %first, ptr addrspace(1) %second) alwaysinline !dbg !5 {
  store volatile i32 2, ptr addrspace(1) %first, !dbg !8
  call void @library(ptr addrspace(1) %second), !dbg !10
  ret void
}

define amdgpu_kernel void @k(ptr addrspace(1) %a, ptr addrspace(1) %b, ptr addrspace(1) %c) !dbg !4 {
  call void @middle(ptr addrspace(1) %a, ptr addrspace(1) %b), !dbg !11
  call void @middle(ptr addrspace(1) %c, ptr addrspace(1) %a), !dbg !12
  ret void
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!13}
!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1, emissionKind: LineTablesOnly)
!1 = !DIFile(filename: "k.c", directory: ".")
!2 = !DIFile(filename: "store.h", directory: ".")
!3 = !DISubroutineType(types: !{})
!4 = distinct !DISubprogram(name: "k", file: !1, line: 30, type: !3, spFlags: DISPFlagDefinition, unit: !0)
!5 = distinct !DISubprogram(name: "middle", file: !1, line: 20, type: !3, spFlags: DISPFlagDefinition, unit: !0)
!6 = distinct !DISubprogram(name: "store_at", file: !2, line: 1, type: !3, spFlags: DISPFlagDefinition, unit: !0)
!7 = distinct !DILexicalBlock(scope: !6, file: !2, line: 2)
!8 = !DILocation(line: 3, column: 9, scope: !7, inlinedAt: !9)
!9 = distinct !DILocation(line: 21, column: 5, scope: !5)
!10 = !DILocation(line: 22, column: 5, scope: !5)
!11 = !DILocation(line: 31, column: 5, scope: !4)
!12 = !DILocation(line: 32, column: 5, scope: !4)
!13 = !{i32 2, !"Debug Info Version", i32 3}
