// Where lights and tables enter a shader. A backward pass turns these on, and takes the gradients that reach them.

extern static const bool RUNS_BACKWARD = false;
extern static const int TRACKED_LIGHT_ROWS = 0;  // A bit for each row of a light.
extern static const bool TRACKS_ENVIRONMENT = false;
extern static const bool TRACKS_IMAGE = false;  // The environment's.
extern static const int TRACKED_TABLES = 0;

__extern_cpp float4 tracked_light(float4 value, int first_row, int row) { return value; }

__extern_cpp float4 tracked_environment(float4 value) { return value; }

__extern_cpp float4 tracked_cell(float4 value, int index) { return value; }

// A zero, to add to a blend of four texels at one level of an `EnvironmentPart`. They get its gradient.
__extern_cpp float4 tracked_blend(int part, int level, int4 texels, float4 shares) { return float4(0); }

[ForceInline]
float4 light_numbers(float4 value, int first_row, int row)
{
    return TRACKED_LIGHT_ROWS != 0 && (TRACKED_LIGHT_ROWS >> row & 1) != 0 ? tracked_light(value, first_row, row) : value;
}

__extern_cpp float3 untracked_vector(float3 value) { return value; }

// The same value, through which no gradient passes.
float3 held_fixed(float3 value) { return RUNS_BACKWARD ? untracked_vector(value) : value; }

// Where an image is read. No gradient reaches it, so a derivative that would need one is refused.
__extern_cpp float2 untracked_place(float2 uv) { return uv; }

// The same value, to take an azimuth of. Near the z axis that turns too fast to have a gradient.
float3 steadied(float3 value) { return RUNS_BACKWARD && dot(value.xy, value.xy) < 4e-4 ? held_fixed(value) : value; }

// A unit's `Derivative` takes the place of this, which only lets a shader that calls it be checked alone.
void backward<A>(A argument, float3 gradient) {}
