// What random programs share, and the function that differentiates them. programs.py has their NumPy twins.
import oneshade.tracking;

#define pick(condition, a, b) ((condition) ? (a) : (b))

static const float WEIGHTS[4] = { 0.5, -0.25, 0.75, 1.25 };

struct Layer
{
    float gain;
    float3 tint;
    float w[2];

    [mutating]
    void absorb(float x) { gain = 0.5 * gain + sin(x); tint.y -= 0.1 * gain; }
};

interface ICurve { float at(float x); };
struct Soft : ICurve { float bias; float at(float x) { return tanh(x + bias); } };
struct Hard : ICurve { float bias; float at(float x) { return max(x, bias); } };
float twice<C : ICurve>(C curve, float x) { return curve.at(curve.at(x) - 0.3); }

float total<let N : int>(float a[N])
{
    float sum = 0;
    for (int i = 0; i < N; i++)
        sum += a[i] / (i + 1);
    return sum;
}

static float4 d_k;
static float d_ramp;  // Along the direction that `Ramp` is moved in.
static int first_cell;
static bool was_cut;

__extern_cpp float4 tracked_k(float4 k) { return k; }
void deposit_k(float4 k, float4 gradient) { d_k += gradient; }
void deposit_cell(float4 value, int index, float4 gradient) { d_ramp += dot(gradient, float4(1, -2, 3, 1) + (index - first_cell)); }
void overran() { was_cut = true; }

struct Query { int program; float4 k; float4 u; int n; Table1D ramp; };
struct Slopes { float4 k; float ramp; bool was_cut; };

Slopes slopes(Query query, float3 weights)
{
    d_k = 0;
    d_ramp = 0;
    first_cell = query.ramp.start;
    was_cut = false;
    backward(query, weights);
    return { d_k, d_ramp, was_cut };
}
