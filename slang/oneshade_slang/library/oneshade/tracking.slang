// Where lights and tables enter a shader. A backward pass turns these on, and takes the gradients that reach them.

extern static const int TRACKED_LIGHT_ROWS = 0;  // A bit for each row of a light.
extern static const bool TRACKS_ENVIRONMENT = false;
extern static const int TRACKED_TABLES = 0;

float4 tracked_light(float4 value, int first_row, int row) { return value; }

float4 tracked_environment(float4 value) { return value; }

float4 tracked_cell(float4 value, int index) { return value; }

[ForceInline]
float4 light_numbers(float4 value, int first_row, int row)
{
    return TRACKED_LIGHT_ROWS != 0 && (TRACKED_LIGHT_ROWS >> row & 1) != 0 ? tracked_light(value, first_row, row) : value;
}

// A unit's `Derivative` takes the place of this, which only lets a shader that calls it be checked alone.
void backward<A>(A argument, float3 gradient) {}
