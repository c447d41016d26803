<?xml version="1.0"?>
<ruleset name="ration">
    <arg name="extensions" value="php,inc/php"/>

    <rule ref="PSR12"/>
    <!-- The stub is in the style of PHP's own. -->
    <exclude-pattern>ration.stub.php</exclude-pattern>

    <!-- A test or a benchmark is a script that declares what it needs. -->
    <rule ref="PSR1.Files.SideEffects">
        <include-pattern>/frameworks/src/</include-pattern>
    </rule>
    <rule ref="PSR1.Classes.ClassDeclaration">
        <include-pattern>/frameworks/src/</include-pattern>
    </rule>
    <rule ref="PSR12.Files.FileHeader">
        <include-pattern>/frameworks/src/</include-pattern>
    </rule>
</ruleset>
