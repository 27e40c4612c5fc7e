import pigments.pigment;

struct Paint : IBrdf
{
    [Param(1, 0, 4)] float strength;
    [Param(1, -1, 1)] float squared;
    Table1D ramp;

    float3 eval(Surface s, float3 v, float3 l)
    {
        return strength * sqrt(squared) * pigment() * ramp.sample(l.z).rgb * float3(1, 1, 0) * l.z / PI;
    }
};
