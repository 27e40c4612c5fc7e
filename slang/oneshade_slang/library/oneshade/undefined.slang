// The rules for undefined results. No shader calls them: core's device/undefined finds each by name in the SPIR-V
// of a debug build, and calls it for each component of an operation.
//
// A value's taint is 0, or the complement of the site whose fault it follows from.
import oneshade.debug;

#define SLOTS 16
#define TYPE_float 0
#define TYPE_int 1
#define TYPE_uint 2

// The operands of a few faults, since most are thrown away. Each `w` holds the site and the operands' type.
// Sites share slots, and the first fault to find its own taken gets the last. So does the first overflow: that is
// seldom thrown away, and has most of the sites, so its rule decides how long a driver takes to compile.
static uint4 oneshade_debug_faults[SLOTS + 1];

// Says whether a fault that is `wanted` is still without a slot.
[ForceInline]
bool oneshade_debug_keep_fault(bool wanted, int slot, uint4 fault)
{
    let held = oneshade_debug_faults[slot];
    oneshade_debug_faults[slot] = select(bool4(wanted & (held.w == 0)), fault, held);
    return wanted & (held.w != 0) & (held.w != fault.w);
}

// Bits are tested, since a driver may assume that floats are finite.
#define FINITE(x) ((asuint(x) & 0x7f800000) != 0x7f800000)
#define OVERFLOWS (FINITE(a) & FINITE(b) & FINITE(c) & !FINITE(result))

// Each rule: its name, the type of its operands a, b and c, and when it is broken.
#define RULES(RULE) \
    RULE(divide, float, OVERFLOWS | (b == 0)) \
    RULE(pow, float, OVERFLOWS | (a < 0) | ((a == 0) & (b <= 0))) \
    RULE(sqrt, float, a < 0) \
    RULE(log, float, a <= 0) \
    RULE(asin, float, abs(a) > 1) \
    RULE(acosh, float, a < 1) \
    RULE(atanh, float, abs(a) >= 1) \
    RULE(atan2, float, (a == 0) & (b == 0)) \
    RULE(normalize, float, FINITE(a) & ((a * a < 1.1754944e-38) | !FINITE(a * a))) \
    RULE(smoothstep, float, a == b) \
    RULE(clamp, float, b > c) \
    RULE(clamp_int, int, b > c) \
    RULE(clamp_uint, uint, b > c) \
    RULE(divide_int, int, (b == 0) | ((a == int.minValue) & (b == -1))) \
    RULE(divide_uint, uint, b == 0) \
    RULE(shift, int, uint(b) >= 32) \
    RULE(to_int, float, !FINITE(a) | (a < -2147483648.0) | (a >= 2147483648.0)) \
    RULE(to_uint, float, !FINITE(a) | (a <= -1) | (a >= 4294967296.0)) \
    RULE(index, int, uint(a) >= uint(b))

// Gives the result's taint, from that of the operands. The site is negative if no user's line led here.
#define DEFINE_WITH(name, T, broken, has_no_slot) \
    uint oneshade_debug_##name(int site, uint taint, T a, T b, T c, T result) \
    { \
        let is_new = (broken) & (taint == 0) & (site >= 0); \
        let fault = uint4(asuint(a), asuint(b), asuint(c), ~site << 2 | TYPE_##T); \
        oneshade_debug_keep_fault(has_no_slot, SLOTS, fault); \
        return select(is_new, ~site, taint); \
    }
#define DEFINE(name, T, broken) DEFINE_WITH(name, T, broken, oneshade_debug_keep_fault(is_new, site & SLOTS - 1, fault))
DEFINE_WITH(arithmetic, float, OVERFLOWS, is_new)
RULES(DEFINE)

// Where all of an operand's components meet, as in `dot`, the largest stands for them.
float oneshade_debug_larger(float a, float b) { return select(asuint(abs(a)) < asuint(abs(b)), b, a); }

// Reports the fault that has reached something that matters, if any has.
void oneshade_debug_reached(uint taint)
{
    var fault = uint4(0);
    [ForceUnroll]
    for (int slot = 0; slot <= SLOTS; slot++)
        fault = select(bool4((oneshade_debug_faults[slot].w & ~3) == taint << 2), oneshade_debug_faults[slot], fault);
    let types = select(fault.w == 0, 0, 0x010101 * ((fault.w & 3) << 6 | 1));
    if (taint != 0)
        oneshade_debug_report(~taint, types, fault.xxxx, fault.yyyy, fault.zzzz);
}

// Keeps all of those in the compiled code.
void oneshade_debug_keep_rules(uint any)
{
#define CALL(name, T, broken) any = oneshade_debug_##name(any, any, T(any), T(any), T(any), T(any));
    __target_switch
    {
    case spirv:
        CALL(arithmetic, float, OVERFLOWS)
        RULES(CALL)
        oneshade_debug_reached(uint(oneshade_debug_larger(any, any)));
        break;
    default: break;
    }
}
