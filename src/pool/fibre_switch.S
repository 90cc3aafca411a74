/* Switching stacks. swapcontext would do, but it makes a system call for the signal mask, which
 * costs more than a small kernel does. A stack at rest holds the registers that a callee must keep
 * and the address to go on from.
 *
 * unc_fibre_frame(top, start, argument) lays such a frame for a fresh stack, and gives its pointer.
 * unc_fibre_switch(save, resume) rests this stack, stores its pointer, and goes on with another. */

.macro function name
    .globl \name
    .hidden \name
    .type \name, %function
    .p2align 4
\name:
.endm

.text
#if defined(__x86_64__)

function unc_fibre_frame
    lea -72(%rdi), %rax
    mov %rsi, 24(%rax)          /* r12 */
    mov %rdx, 32(%rax)          /* rbx */
    movq $0, 40(%rax)           /* rbp */
    lea unc_fibre_root(%rip), %rcx
    mov %rcx, 48(%rax)
    ret
    .size unc_fibre_frame, . - unc_fibre_frame

function unc_fibre_switch
    .irp register, rbp, rbx, r12, r13, r14, r15
    push %\register
    .endr
    mov %rsp, (%rdi)
    mov %rsi, %rsp
    .irp register, r15, r14, r13, r12, rbx, rbp
    pop %\register
    .endr
    ret
    .size unc_fibre_switch, . - unc_fibre_switch

/* The outermost frame: a backtrace ends here. */
function unc_fibre_root
    .cfi_startproc
    .cfi_undefined rip
    mov %rbx, %rdi
    call *%r12
    ud2
    .cfi_endproc
    .size unc_fibre_root, . - unc_fibre_root

#else

function unc_fibre_frame
    sub x0, x0, #176
    stp x1, x2, [x0]            /* x19, x20 */
    adr x3, unc_fibre_root
    stp xzr, x3, [x0, #80]      /* x29, x30 */
    ret
    .size unc_fibre_frame, . - unc_fibre_frame

.macro registers move
    \move x19, x20, [sp]
    \move x21, x22, [sp, #16]
    \move x23, x24, [sp, #32]
    \move x25, x26, [sp, #48]
    \move x27, x28, [sp, #64]
    \move x29, x30, [sp, #80]
    \move d8, d9, [sp, #96]
    \move d10, d11, [sp, #112]
    \move d12, d13, [sp, #128]
    \move d14, d15, [sp, #144]
.endm

function unc_fibre_switch
    sub sp, sp, #160
    registers stp
    mov x2, sp
    str x2, [x0]
    mov sp, x1
    registers ldp
    add sp, sp, #160
    ret
    .size unc_fibre_switch, . - unc_fibre_switch

/* The outermost frame: a backtrace ends here. */
function unc_fibre_root
    .cfi_startproc
    .cfi_undefined x30
    mov x0, x20
    blr x19
    brk #0
    .cfi_endproc
    .size unc_fibre_root, . - unc_fibre_root

#endif
.section .note.GNU-stack, "", %progbits
