// The last members of a struct of varyings that carries rows of uniforms. They are included, because WGSL has no
// arrays or structs of varyings. The fragment stage calls `receive`, and can then use `carried_row`.
nointerpolation Conditional<float4, CARRIES_0> row0;
nointerpolation Conditional<float4, CARRIES_1> row1;
nointerpolation Conditional<float4, CARRIES_2> row2;
nointerpolation Conditional<float4, CARRIES_3> row3;
nointerpolation Conditional<float4, CARRIES_4> row4;
nointerpolation Conditional<float4, CARRIES_5> row5;
nointerpolation Conditional<float4, CARRIES_6> row6;
nointerpolation Conditional<float4, CARRIES_7> row7;
nointerpolation Conditional<float4, CARRIES_8> row8;
nointerpolation Conditional<float4, CARRIES_9> row9;

void receive()
{
    let none = float4(0);
    if (CARRIED_ROWS > 0)
        received_rows = {
            or(row0, none), or(row1, none), or(row2, none), or(row3, none), or(row4, none),
            or(row5, none), or(row6, none), or(row7, none), or(row8, none), or(row9, none),
        };
}
