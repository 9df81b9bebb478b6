"""Laws of chemistry and engineering, in mixed everyday units and with their physical constants left out."""

from .common import Figure
from .recovery import Input, KnownLaw, attempts, figure, main, parsed

ROWS = 500


def law(name: str, unit: str, formula: str, inputs: str) -> KnownLaw:
    """`inputs` is `name unit low high` for each, with `;` between them and `-` for no unit."""
    fields = (entry.split() for entry in inputs.split(";"))
    read = tuple(Input(n, "" if u == "-" else u, float(low), float(high)) for n, u, low, high in fields)
    return KnownLaw(name, parsed(formula, read), unit, read)


LAWS = [
    law(
        "arrhenius",
        "1/s",
        "A*exp(-1000*Ea/(8.314462*(T+273.15)))",
        "A 1/s 1e8 1e10; Ea kJ/mol 40 80; T degC 10 150",
    ),
    law("antoine", "mmHg", "10**(8.07131-1730.63/(233.426+T))", "T degC 1 100"),
    law(
        "van-der-waals",
        "bar",
        "0.08314462*n*T/(V-0.04267*n)-3.64*n**2/V**2",
        "n mol 0.5 3; T K 320 600; V L 0.5 5",
    ),
    law(
        "michaelis-menten",
        "umol/min",
        "Vm*S/(Km/1000+S)",
        "Vm umol/min 1 20; Km umol/L 100 3000; S mmol/L 0.05 10",
    ),
    law("langmuir", "mg/g", "42.7*0.31*C/(1+0.31*C)", "C mg/L 0.2 40"),
    law(
        "nernst",
        "mV",
        "1000*E0-0.08617333*(T+273.15)/z*log(Q)",
        "E0 V 0.1 1.2; T degC 5 80; z - 1 3; Q - 0.01 50",
    ),
    law(
        "dittus-boelter",
        "W/(m^2*K)",
        "0.023*k/(D/1000)*(rho*v*D/mu)**0.8*(cp*mu/k)**0.4",
        "k W/(m*K) 0.1 0.7; D mm 10 80; rho kg/m^3 700 1200; v m/s 1 4; mu mPa*s 0.3 2; cp kJ/(kg*K) 1.8 4.2",
    ),
    law(
        "ergun",
        "kPa/m",
        "150*mu*(1-e)**2*v/(e**3*d**2)+1.75*(1-e)*rho*v**2/(e**3*d)",
        "mu mPa*s 0.5 5; e - 0.3 0.6; v m/s 0.005 0.1; d mm 1 8; rho kg/m^3 700 1300",
    ),
    law("sutherland", "uPa*s", "1.458*(T+273.15)**1.5/(T+273.15+110.4)", "T degC -50 900"),
    law("lmtd", "kW", "U*A*(a-b)/log(a/b)/1000", "U W/(m^2*K) 200 900; A m^2 1 20; a K 30 90; b K 5 25"),
    law("hill", "%", "100*L**2.8/(K**2.8+L**2.8)", "L mmHg 5 100; K mmHg 15 40"),
    law(
        "debye-huckel",
        "",
        "-0.509*z**2*sqrt(I)/(1+3.28*a*sqrt(I))",
        "z - 1 3; I mol/L 0.001 0.1; a nm 0.3 0.9",
    ),
    law(
        "manning",
        "m^3/s",
        "A*(R/100)**(2/3)*sqrt(S/100)/n",
        "A m^2 0.5 20; R cm 20 200; S % 0.05 2; n - 0.01 0.05",
    ),
    law("decay", "Bq", "1000*A0*2**(-t/(24*h))", "A0 kBq 1 50; t h 1 200; h day 1 10"),
    law(
        "clausius-clapeyron",
        "kPa",
        "100*p0*exp(-1000*H/8.314462*(1/T-1/T0))",
        "p0 bar 0.5 2; H kJ/mol 25 45; T K 290 380; T0 K 320 370",
    ),
    law(
        "bernoulli",
        "kPa",
        "100*p+rho*v**2/2+9.80665*rho*h",
        "p bar 1 3; rho g/cm^3 0.7 1.3; v m/s 1 15; h m 1 20",
    ),
    law(
        "stokes",
        "mm/s",
        "9.80665*(1000*rp-rf)*d**2/(18*mu)/10**6",
        "rp g/cm^3 1.5 4; rf kg/m^3 800 1200; d um 5 80; mu mPa*s 0.5 5",
    ),
    law("henderson", "", "pK+log(b/(1000*a))/log(10)", "pK - 3 9; b mmol/L 5 200; a mol/L 0.005 0.2"),
    law(
        "cooling",
        "degC",
        "Ta+(T0-Ta)*exp(-60*t/tau)",
        "Ta degC 5 30; T0 degC 50 95; t min 1 40; tau s 400 2000",
    ),
    law(
        "radiation",
        "W",
        "5.670374e-12*e*A*((T+273.15)**4-Ts**4)",
        "e - 0.1 0.95; A cm^2 10 500; T degC 100 700; Ts K 270 350",
    ),
    law(
        "pipe-wall",
        "W",
        "2*pi*k*L*(Ti-To)/log(10*ro/ri)",
        "k W/(m*K) 0.03 0.5; L m 1 10; Ti degC 80 200; To degC 0 30; ro cm 4 10; ri mm 10 30",
    ),
    law("rc-charge", "V", "U*(1-exp(-t/(R*C)))", "U V 3 24; t ms 1 100; R kohm 1 10; C uF 2 20"),
    law(
        "overall-u",
        "W/(m^2*K)",
        "1/(1/hi+x/(1000*k)+1/ho)",
        "hi W/(m^2*K) 50 900; x mm 2 30; k W/(m*K) 1 20; ho W/(m^2*K) 20 300",
    ),
    law(
        "lennard-jones",
        "meV",
        "4*e*((s/(10*r))**12-(s/(10*r))**6)",
        "e meV 2 20; s angstrom 2.8 3.4; r nm 0.31 0.6",
    ),
    law("diode", "mA", "Is*(exp(11.604518*V/(n*T))-1)/1000", "Is uA 1 20; V mV 10 200; n - 1 2; T K 270 370"),
    law("adiabatic", "K", "T*(100*p/p0)**((g-1)/g)", "T K 270 350; p bar 2 12; p0 kPa 80 120; g - 1.1 1.67"),
    law("projectile", "m", "(v/3.6)**2*sin(pi*a/90)/9.80665", "v km/h 20 150; a degree 10 80"),
    law("damped-wave", "mm", "10*A*exp(-t/3.7)*cos(5.3*t)", "A cm 1 5; t s 0.05 8"),
    law("eyring", "1/s", "2.083662e10*T*exp(-1000*G/(8.314462*T))", "T K 280 400; G kJ/mol 60 90"),
    law(
        "inhibition",
        "umol/min",
        "Vm*S/(Km*(1+c/(1000*Ki))+S)",
        "Vm umol/min 1 20; S mmol/L 0.1 10; Km mmol/L 0.2 3; c umol/L 50 2000; Ki mmol/L 0.1 1",
    ),
    law(
        "barometric",
        "hPa",
        "1000*p0*exp(-9.80665*M*h/(8.314462*(T+273.15)))",
        "p0 bar 0.95 1.05; M g/mol 16 44; h km 0.1 10; T degC -40 30",
    ),
    law(
        "impedance",
        "ohm",
        "sqrt(R**2+(2*pi*f*L-1000/(2*pi*f*C))**2)",
        "R ohm 10 200; f kHz 0.2 2; L mH 5 50; C uF 0.5 5",
    ),
    law(
        "orifice",
        "L/s",
        "Cd*pi*d**2/4*sqrt(2000*p/(rho*(1-(d/(10*D))**4)))/1000",
        "Cd - 0.6 0.98; d mm 15 40; D cm 5 10; p kPa 2 60; rho kg/m^3 700 1200",
    ),
    law("ranz-marshall", "", "2+0.6*sqrt(Re)*Pr**(1/3)", "Re - 2 800; Pr - 0.6 10"),
    law("bet", "cm^3/g", "vm*c*x/((1-x)*(1+(c-1)*x))", "vm cm^3/g 10 100; c - 20 200; x - 0.03 0.35"),
    law(
        "logistic",
        "g/L",
        "K/(1+(1000*K/X0-1)*exp(-24*r*t))",
        "K g/L 5 20; X0 mg/L 100 900; r 1/h 0.03 0.1; t day 0.2 3",
    ),
    law(
        "fin",
        "",
        "tanh(L/100*sqrt(2000*h/(k*t)))/(L/100*sqrt(2000*h/(k*t)))",
        "L cm 2 12; h W/(m^2*K) 10 150; k W/(m*K) 40 300; t mm 1 4",
    ),
    law("richardson", "A/cm^2", "120.173*T**2*exp(-11604.518*W/T)", "T K 1500 2800; W eV 2.5 4.6"),
    law(
        "second-order",
        "mmol/L",
        "1000*c0/(1+60*k*c0*t)",
        "c0 mol/L 0.01 0.2; k L/(mol*s) 0.005 0.1; t min 1 60",
    ),
    law(
        "gibbs",
        "kJ/mol",
        "H-(T+273.15)*S/1000+0.008314462*(T+273.15)*log(Q)",
        "H kJ/mol -120 60; T degC 0 400; S J/(mol*K) -150 200; Q - 0.01 100",
    ),
    law("hall-petch", "MPa", "s0+1000*k/sqrt(d)", "s0 MPa 20 150; k MPa*m^0.5 0.1 0.8; d um 2 100"),
    law(
        "rocket", "km/s", "9.80665*Isp*log(1+1000*mp/md)/1000", "Isp s 200 450; mp t 5 100; md kg 2000 15000"
    ),
]


def run(jobs: int = 2) -> list[Figure]:
    exact, noisy = (attempts(LAWS, ROWS, noise, jobs) for noise in (0, 0.01))
    return [
        figure("Textbook laws recovered (all were seen in development)", exact),
        figure("The same, with noise of 1% of the target's RMS", noisy),
    ]


if __name__ == "__main__":
    main(LAWS, ROWS, run)
