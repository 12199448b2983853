; Only the member that is needed goes round the loop, however deep it lies.
define i32 @carried(i32 %count) {
entry:
  br label %loop
loop:
  %state = phi { i32, [2 x { i32, float }] } [ zeroinitializer, %entry ], [ %next, %loop ]
  %old = extractvalue { i32, [2 x { i32, float }] } %state, 1, 1, 0
  %new = add i32 %old, %count
  %half = insertvalue { i32, [2 x { i32, float }] } %state, i32 %new, 1, 1, 0
  %next = insertvalue { i32, [2 x { i32, float }] } %half, float 1.0, 1, 0, 1
  %again = icmp ult i32 %new, 100
  br i1 %again, label %loop, label %exit
exit:
  ret i32 %new
}

; Loads, selects and stores go member by member, so the unchanged member is not stored again.
define void @in_memory(ptr addrspace(1) %place, i1 %choice, i16 %value) {
  %old = load { i32, { i16 } }, ptr addrspace(1) %place
  %new = insertvalue { i32, { i16 } } %old, i16 %value, 1, 0
  %chosen = select i1 %choice, { i32, { i16 } } %old, { i32, { i16 } } %new
  store { i32, { i16 } } %chosen, ptr addrspace(1) %place
  ret void
}

; A return takes it whole, and a volatile access stays one.
define { i32, i32 } @whole(ptr addrspace(1) %place, i32 %value) {
  %old = load volatile { i32, i32 }, ptr addrspace(1) %place
  %new = insertvalue { i32, i32 } %old, i32 %value, 1
  ret { i32, i32 } %new
}

; Four bytes that come from one dword stay in it.
define <4 x i8> @bytes(ptr addrspace(1) %place, i32 %count) {
entry:
  br label %loop
loop:
  %trip = phi i32 [ 0, %entry ], [ %next, %loop ]
  %a = phi i8 [ 0, %entry ], [ %w, %loop ]
  %b = phi i8 [ 0, %entry ], [ %x, %loop ]
  %c = phi i8 [ 0, %entry ], [ %y, %loop ]
  %d = phi i8 [ 0, %entry ], [ %z, %loop ]
  %loaded = load volatile <4 x i8>, ptr addrspace(1) %place
  %w = extractelement <4 x i8> %loaded, i32 0
  %x = extractelement <4 x i8> %loaded, i32 1
  %y = extractelement <4 x i8> %loaded, i32 2
  %z = extractelement <4 x i8> %loaded, i32 3
  %next = add i32 %trip, 1
  %again = icmp ult i32 %next, %count
  br i1 %again, label %loop, label %exit
exit:
  %v0 = insertelement <4 x i8> poison, i8 %a, i32 0
  %v1 = insertelement <4 x i8> %v0, i8 %b, i32 1
  %v2 = insertelement <4 x i8> %v1, i8 %c, i32 2
  %v3 = insertelement <4 x i8> %v2, i8 %d, i32 3
  ret <4 x i8> %v3
}
