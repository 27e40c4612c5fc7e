// The BRDF alone, as fast as it goes.
[shader("compute")]
[numthreads(64, 1, 1)]
void compute(uint3 id : SV_DispatchThreadID)
{
    let query = min(id.x, arrays.request.count - 1);
    let v = given_v(query);
    let value = seen_from(v, 0, id.z).scattered(direction(given_w(query)));
    if (id.x == query)
        put(query, v.z > 0 && given_w(query).z > 0 ? value : float3(0));
}
