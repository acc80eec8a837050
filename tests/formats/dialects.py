"""The garden network in each format and dialect, spelled out from the formats' descriptions."""

BNLEARN = """network unknown {
}
variable rain {
  type discrete [ 2 ] { no, yes };
}
variable hose {
  type discrete [ 3 ] { off, low, high };
}
variable grass {
  type discrete [ 2 ] { dry, wet };
}
probability ( rain ) {
  table 0.8, 0.2;
}
probability ( hose ) {
  table 0.5, 0.3, 0.2;
}
probability ( grass | rain, hose ) {
  (no, off) 0.9, 0.1;
  (yes, off) 0.4, 0.6;
  (no, low) 0.6, 0.4;
  (yes, low) 0.2, 0.8;
  (no, high) 0.3, 0.7;
  (yes, high) 0.1, 0.9;
}
"""

JAVABAYES = """// A "comment
network "garden" { /* 3 variables */ property version 1.0; property url = "http://a;b"
}
probability ( "grass" "rain" "hose" ) { // child first
  table .9 .6 .3 .4 .2 .1
        .1 .4 .7 .6 .8 9e-1 ;
}
variable "grass" { type discrete[2] { "dry" "wet" }; }
variable "rain" {
  property size = 5" disk
  type discrete[2] { "no" "yes" };
  property "position = (10, 20)" ;
  property label = Did it rain?;
}
variable "hose" { type discrete[3] { "off" "low" "high" }; }
probability ( "rain" ) { default 0.8 0.2; }
probability ( "hose" ) { property fitted; table 0.5 0.3 0.2 ; }
"""

XMLBIF = """<?xml version="1.0" encoding="US-ASCII"?>
<BIF VERSION="0.3" xmlns="urn:example:xmlbif"><NETWORK><NAME>garden</NAME>
<VARIABLE TYPE="nature"><NAME>rain</NAME><OUTCOME>no</OUTCOME><OUTCOME> yes </OUTCOME>
<PROPERTY>position = (10, 20)</PROPERTY><PROPERTY>title = Did it rain?</PROPERTY></VARIABLE>
<VARIABLE><NAME>hose</NAME>
<OUTCOME>off</OUTCOME><OUTCOME>low</OUTCOME><OUTCOME>high</OUTCOME></VARIABLE>
<VARIABLE><NAME>grass</NAME><OUTCOME>dry</OUTCOME><OUTCOME>wet</OUTCOME></VARIABLE>
<DEFINITION><FOR>rain</FOR><TABLE>0.8 0.2</TABLE></DEFINITION>
<DEFINITION><FOR>hose</FOR><TABLE>0.5 0.3 0.2</TABLE></DEFINITION>
<DEFINITION><FOR>grass</FOR><GIVEN>rain</GIVEN><GIVEN>hose</GIVEN>
<TABLE>.9 .1 .6 .4 .3 .7 <!-- rain=yes --> .4 .6 .2 .8 .1 .9</TABLE></DEFINITION>
</NETWORK></BIF>
"""

OLD_XMLBIF = """<?XML VERSION="1.0"?>
<!DOCTYPE BIF [ <!ELEMENT BIF ( NETWORK )*> ]>
<BIF><NETWORK><NAME>garden</NAME>
<VARIABLE><NAME>rain</NAME><TYPE>discrete</TYPE><VALUE>no</VALUE><VALUE>yes</VALUE></VARIABLE>
<VARIABLE><NAME>hose</NAME><VALUE>off</VALUE><VALUE>low</VALUE><VALUE>high</VALUE></VARIABLE>
<VARIABLE><NAME>grass</NAME><VALUE>dry</VALUE><VALUE>wet</VALUE></VARIABLE>
<PROBABILITY><FOR>rain</FOR><DEFAULT><TABLE>0.8 0.2</TABLE></DEFAULT></PROBABILITY>
<PROBABILITY><FOR>hose</FOR><TABLE>0.5 0.3 0.2</TABLE></PROBABILITY>
<PROBABILITY><FOR>grass</FOR><GIVEN>rain</GIVEN><GIVEN>hose</GIVEN>
<TABLE>.9 .5 .3 .4 .2 .1 .1 .5 .7 .6 .8 .9</TABLE>
<ENTRY><VALUE>no</VALUE><VALUE>low</VALUE><TABLE>.6 .4</TABLE></ENTRY></PROBABILITY>
</NETWORK></BIF>
"""

HUGIN = """net { node_size = (80 40); HR_Desc = "100% {sure};"; }
discrete node rain { label = "Did it rain?"; position = (10 20); states = ("no" "yes"); }
node hose { states = (off low high); }
node grass { states = ("dry" "wet"); }
potential (rain) { data = ( 0.8 0.2 ); }
potential (hose |) { data = ( 0.5 0.3 0.2 ); experience = 4; }
potential (grass | rain hose)
{
    data = ((( .9 .1 ) ( .6 .4 ) ( .3 .7 ))  % rain="no
            (( .4 .6 ) ( .2 .8 ) ( .1 .9 )));
}
"""

HUGIN_CLASS = "class garden { inputs = (); outputs = ();\n" + HUGIN.partition("\n")[2] + "}\n"

XDSL = """<?xml version="1.0" encoding="ISO-8859-1"?>
<smile version="1.0" id="garden"><nodes>
<cpt id="rain"><state id="no"/><state id="yes"/><probabilities>0.8 0.2</probabilities></cpt>
<cpt id="hose"><state id="off"/><state id="low"/><state id="high"/>
<probabilities>0.5 0.3 0.2</probabilities></cpt>
<cpt id="grass"><state id="dry"/><state id="wet"/><parents>rain hose</parents>
<probabilities>.9 .1 .6 .4 .3 .7 .4 .6 .2 .8 .1 .9</probabilities></cpt>
</nodes><extensions><genie><submodel id="sky"><node id="rain"><name>Did it rain?</name>
<position>0 5 20 35</position></node></submodel></genie></extensions></smile>
"""

DSC = """belief network "garden"
properties { type notes = array of string, "Remarks"; }
node rain { name : "Did it rain?"; type : discrete[2] = { "no", "yes" }; position : (10, 20); }
node hose { type = discrete[3] choice of ["off", "low", "high"]; }
node grass { type : discrete [ 2 ] = { "dry", "wet" }; }
probability ( rain ) { 0.8, 0.2; }
probability ( hose ) { 0.5, 0.3, 0.2; }
probability ( grass | rain, hose ) {
  default : 0.6, 0.4;
  (0, 0) : 0.9, 0.1;
  (1, 0) : 0.4, 0.6;
  (1, 1) : 0.2, 0.8;
  (0, 2) : 0.3, 0.7;
  (1, 2) = 0.1, 0.9;
}
"""

NETICA = """// ~->[DNET-1]->~
bnet garden {
visual V1 { nodefont = font {shape= "Arial"; size= 10;}; NodeSet Node {BuiltIn = 1;}; };
node rain {
  kind = NATURE; discrete = TRUE; states = (no, yes); parents = ();
  probs = (0.8, 0.2);
  title = "Did it \\
     rain?";
  visual V1 { center = (10, 20); link 1 { path = ((1, 2), (3, 4)); }; };
  };
node hose { statetitles = ("off", "low", "high"); probs = (0.5, 0.3); };
node NOTE1 { kind = CONSTANT; discrete = FALSE; parents = (); title = "A caption"; };
node grass {
  states = (dry, wet); inputs = (, hose); parents = (rain, hose);
  probs = // dry wet   // rain hose
    (((.9, .1), (.6, .4), (.3, .7)),
     ((.4, .6), (.2, .8), (.1, .9)));  // yes high ;
  };
};
"""

UAI = """BAYES
3
2 2 3
3
1 2   # Functions come in any order.
3 1 2 0
1 1

3 0.5 0.3 0.2
12 .9 .1 .6 .4 .3 .7 .4 .6 .2 .8 .1 .9
2 0.8 0.2
"""

NAMED = {
    "bnlearn.bif": BNLEARN,
    "javabayes.BIF": JAVABAYES,
    "new.xmlbif": XMLBIF,
    "old.xml": OLD_XMLBIF,
    "hugin.net": HUGIN,
    "class.net": HUGIN_CLASS,
    "genie.xdsl": XDSL,
    "microsoft.dsc": DSC,
    "netica.dne": NETICA,
}
ALL = NAMED | {"numbers.uai": UAI}
