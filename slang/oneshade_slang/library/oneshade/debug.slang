// What `print` and `assert` become in a debug build. Core's device/channel.py binds the buffer that this
// writes, and device/messages.py reads it. Any other build leaves out the calls of functions named `debug_`.
import oneshade.surface;

extern static const bool DEBUG_EXPLAINS = false;  // Whether `debug_explain` prints, as `print` does.

namespace oneshade_debug
{
    // The buffer's words. The first is the loop guard's. A count for each site follows the log.
    static const int USED = 1;  // How much of the log has been asked for.
    static const int SETTINGS = 2;  // The most samples of a site; 1 if the grid is the frame's; any chosen pixel, plus 1.
    static const int LOG = 6;
    static const int LOG_WORDS = 1 << 16;
    static const int RESERVED = 1 << 15;  // For what a pipeline says of a pixel, which no flood may hide.
    static const uint PIXEL = 1 << 30, ELEMENT = PIXEL + 1;  // The z of a place that is no thread.

    interface IPrintable
    {
        static const int WORDS;
        static uint type();  // scalar << 6 | rows << 3 | columns

        void write(uint at);
    };

    interface IScalar : IPrintable {};
}

// The place (words 0 to 2), the depth (3), the settings (4 to 7), the invocation's number (8), and 1 if it is muted (9).
// They have no initial value, which would be stored after the channel's call has set them.
static uint oneshade_debug_state[10];

// Adds to a word of the buffer, and returns what it held. In SPIR-V, the channel replaces this body.
[noinline]
uint oneshade_debug_add(uint word, uint amount)
{
    __target_switch
    {
    case wgsl:
        __stage_switch
        {
        case vertex: return 0;  // WebGPU lets it write nothing.
        default: return oneshade_debug_atomic(word, amount);
        }
    default: return oneshade_debug_state[word] += amount;
    }
}

uint oneshade_debug_atomic(uint word, uint amount) { __intrinsic_asm "atomicAdd(&oneshade_channel[$0], $1)"; }

#define SCALAR(number, bits) \
    static const int WORDS = 1; \
    static uint type() { return (number) << 6 | 1; } \
    [ForceInline] void write(uint at) { oneshade_debug_add(at, bits); }

#define IS_REAL (T is float || T is half || T is double)
extension<T : __BuiltinArithmeticType> T : oneshade_debug::IScalar
{
    SCALAR(IS_REAL ? 0 : T is int ? 1 : 2, IS_REAL ? asuint(__arithmetic_cast<float>(this)) : __arithmetic_cast<uint>(this))
}
extension bool : oneshade_debug::IScalar { SCALAR(3, uint(this)) }
extension String : oneshade_debug::IPrintable { SCALAR(4, getStringHash(this)) }

extension<T : oneshade_debug::IScalar, let N : int> vector<T, N> : oneshade_debug::IPrintable
{
    static const int WORDS = N;
    static uint type() { return T.type() - 1 + N; }

    void write(uint at)
    {
        [ForceUnroll]
        for (int i = 0; i < N; i++)
            this[i].write(at + i);
    }
}

extension<T : oneshade_debug::IScalar, let R : int, let C : int, let L : int> matrix<T, R, C, L> : oneshade_debug::IPrintable
{
    static const int WORDS = R * C;
    static uint type() { return T.type() - 1 + (R << 3) + C; }

    void write(uint at)
    {
        [ForceUnroll]
        for (int i = 0; i < R; i++)
            this[i].write(at + i * C);
    }
}

// Say which pixel of the frame, or which element, a thread works on, where that is not the thread's own number.
void debug_at(int2 pixel) { oneshade_debug::move(uint3(pixel, oneshade_debug::PIXEL)); }
void debug_at(int element) { oneshade_debug::move(uint3(element, 0, oneshade_debug::ELEMENT)); }

// For a shader that lights a surface which another drew, at that one's depth.
void debug_at(float depth) { oneshade_debug_state[3] = asuint(depth); }

// Silences what follows: code that runs for a second time, or whose results are thrown away.
void debug_mute(bool muted) { oneshade_debug_state[9] = uint(muted); }

[ForceInline]
void debug_surface(Surface s)
{
    debug_explain("Surface: base_color {}, opacity {}, roughness {}, metallic {}", s.base_color, s.opacity, s.roughness, s.metallic);
    debug_explain("Surface: emission {}, occlusion {}, normal {}", s.emission, s.occlusion, s.normal);
    debug_explain("Surface: ior {}, specular {}, specular_color {}", s.ior, s.specular, s.specular_color);
    if (s.anisotropy != 0)
        debug_explain("Surface: anisotropy {}, anisotropy_direction {}", s.anisotropy, s.anisotropy_direction);
    if (s.clearcoat != 0)
        debug_explain("Surface: clearcoat {}, clearcoat_roughness {}", s.clearcoat, s.clearcoat_roughness);
    if (any(s.sheen_color != 0))
        debug_explain("Surface: sheen_color {}, sheen_roughness {}", s.sheen_color, s.sheen_roughness);
    if (s.iridescence != 0)
        debug_explain("Surface: iridescence {}, iridescence_thickness {}", s.iridescence, s.iridescence_thickness);
    if (s.transmission != 0 || s.diffuse_transmission != 0)
        debug_explain("Surface: transmission {}, diffuse_transmission {}, thickness {}", s.transmission, s.diffuse_transmission, s.thickness);
    if (s.shininess != 0)
        debug_explain("Surface: shininess {}, highlight {}", s.shininess, s.highlight);
}

namespace oneshade_debug
{
    void move(uint3 place)
    {
        oneshade_debug_state[0] = place.x;
        oneshade_debug_state[1] = place.y;
        oneshade_debug_state[2] = place.z;
    }

    // Counts a site if it is `wanted`. Returns where to write `words` of operands, or 0 if no sample is kept.
    uint open(bool wanted, uint site, uint words, bool is_reserved = false)
    {
        if (!wanted)
            return 0;
        let state = oneshade_debug_state;
        let elsewhere = any(uint3(state[0] + 1, state[1] + 1, state[2]) != uint3(state[6], state[7], PIXEL));
        if (state[9] != 0 || (state[6] != 0 && elsewhere))
            return 0;
        let count = oneshade_debug_add(LOG + LOG_WORDS + site, 1);
        if (!is_reserved && (count >= state[4] || oneshade_debug_add(USED, 0) > LOG_WORDS - RESERVED))
            return 0;
        let size = 7 + words;
        let at = LOG + oneshade_debug_add(USED, size);
        if (at + size > LOG + LOG_WORDS)
            return 0;
        if (state[8] == 0)
            oneshade_debug_state[8] = at;
        uint3(size, site, oneshade_debug_state[8]).write(at);
        uint4(state[0], state[1], state[2], state[3]).write(at + 3);
        return at + 7;
    }

    void measure<T : IPrintable>(inout uint words, T operand) { words += 1 + T.WORDS; }

    void append<T : IPrintable>(inout uint at, T operand)
    {
        oneshade_debug_add(at, T.type());
        operand.write(at + 1);
        at += 1 + T.WORDS;
    }
}

[ForceInline]
void oneshade_debug_print<each T : oneshade_debug::IPrintable>(uint site, bool explains, bool wanted, expand each T operands)
{
    var words = 0u;
    expand oneshade_debug::measure(words, each operands);
    var at = DEBUG_EXPLAINS || !explains ? oneshade_debug::open(wanted, site, words, explains) : 0;
    if (at != 0)
        expand oneshade_debug::append(at, each operands);
}

// For code that is added to SPIR-V: up to three operands as bits, with a byte of `types` for each.
[noinline]
void oneshade_debug_report(uint site, uint types, uint4 a, uint4 b, uint4 c)
{
    var at = oneshade_debug::open(true, site, 15);
    if (at == 0)
        return;
    uint4 operands[3] = { a, b, c };
    [ForceUnroll]
    for (int i = 0; i < 3; i++)
    {
        let type = types >> (8 * i) & 255;
        oneshade_debug_add(at, type);
        select(uint4(0, 1, 2, 3) < (type & 7), operands[i], uint4(0)).write(at + 1);
        at += 1 + (type & 7);
    }
}

// The channel calls one of these two as each entry point starts.
[noinline]
void oneshade_debug_thread(uint3 thread)
{
    [ForceUnroll]
    for (int i = 0; i < 4; i++)
        oneshade_debug_state[4 + i] = oneshade_debug_add(oneshade_debug::SETTINGS + i, 0);
    oneshade_debug::move(thread);
    oneshade_debug_state[8] = 0;
    debug_mute(false);
}

[noinline]
void oneshade_debug_fragment(float4 position)
{
    oneshade_debug_thread(uint3(uint2(position.xy), 0));
    if (oneshade_debug_state[5] != 0)
        debug_at(int2(position.xy));
    debug_at(position.z);
}

// And this as a fragment returns. Site 0 tells which fragments at the chosen pixel were not discarded.
[noinline]
void oneshade_debug_drawn()
{
    debug_mute(false);
    oneshade_debug::open(oneshade_debug_state[6] != 0, 0, 0, true);
}

// Nothing runs this. It keeps the compiler from dropping the functions that only added code calls.
void oneshade_debug_keep(uint4 any)
{
    oneshade_debug_fragment(any);
    oneshade_debug_report(any.x, any.y, any, any, any);
    oneshade_debug_drawn();
}
